FROM python:3.13-slim AS build
RUN python -m venv /opt/whyrec
COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
RUN /opt/whyrec/bin/pip install --no-cache-dir /source

FROM python:3.13-slim
COPY --from=build /opt/whyrec /opt/whyrec
RUN useradd --uid 1000 whyrec && install -d -o whyrec -g whyrec /data
ENV PATH=/opt/whyrec/bin:$PATH WHYREC_CACHE=/data/cache
USER whyrec
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=2m CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
ENTRYPOINT ["whyrec"]
CMD ["serve", "shop", "--host", "0.0.0.0"]
