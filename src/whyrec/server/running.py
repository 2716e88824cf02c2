"""Listening: one socket, and one or more worker processes behind it."""

import os
import re
import socket
import sys
from collections.abc import Callable, Sequence
from functools import partial
from ipaddress import ip_network
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import uvicorn
from starlette.types import ASGIApp
from threadpoolctl import threadpool_limits
from uvicorn.supervisors import Multiprocess

from whyrec import progress
from whyrec.errors import InputError
from whyrec.experiments.arms import Experiment
from whyrec.recommender.fitting import load
from whyrec.server.access import PublicAccess
from whyrec.server.app import create_app
from whyrec.server.guard import is_loopback
from whyrec.server.metrics import SHARED_FOLDER
from whyrec.server.service import freeze_objects

# With Python's default of 5 ms, a thread that tags reviews would hold up each reader many times.
SWITCH_SECONDS = 0.0002


def serve(
    folder: str | PathLike[str],
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    token: str | None = None,
    allowed_hosts: Sequence[str] = (),
    workers: int = 1,
    public_key: str | None = None,
    allowed_origins: Sequence[str] = (),
    signing_secret: str | None = None,
    rate_limit: int = 300,
    trusted_proxies: Sequence[str] = (),
    compare: str | PathLike[str] | None = None,
    share: float = 0.5,
    keep_days: int = 90,
    sample_users: Sequence[str] = (),
    on_listening: Callable[[str], object] = lambda url: None,
) -> None:
    """Serve a model folder until interrupted. Port 0 picks a free one.

    With `public_key`, pages of `allowed_origins` may ask for what a shopper may see.
    `compare` is another model folder, or "popular", from which `share` of the customers get their
    lists. Served lists and their clicks are kept for `keep_days`, and 0 records none.
    """
    _check_token(token, host, is_public=public_key is not None)
    public = None
    if public_key is not None:
        public = PublicAccess(public_key, allowed_origins, signing_secret, rate_limit)
        public.check_distinct_from(token)
    elif allowed_origins:
        raise InputError("Other origins may use only a public key. Set WHYREC_PUBLIC_KEY.")
    if keep_days < 0:
        raise InputError(f"The days to keep lists for must be 0 or more, not {keep_days}.")
    experiment = None if compare is None else Experiment.parse(compare, share)
    other_folder = experiment.folder if experiment else None
    if other_folder and other_folder.resolve() == Path(folder).resolve():
        raise InputError("The other arm needs a folder of its own. A copy will do.")
    make_app = partial(
        make_served_app,
        Path(folder).absolute(),
        token=token,
        hosts=[host, *allowed_hosts],
        public=public,
        experiment=experiment,
        keep_days=keep_days,
        sample_users=sample_users,
    )
    config = configuration(make_app, workers, trusted_proxies)
    with bound(host, port) as listener:
        # A folder that cannot be served is refused here, once.
        if workers == 1:
            config.load()
        else:
            for each in filter(None, (folder, other_folder)):
                load(each)
        listener.listen(config.backlog)
        on_listening(url_of(listener, host))
        run(config, [listener])


def make_served_app(folder: Path, **arguments: Any) -> ASGIApp:
    """Runs in whichever process serves."""
    sys.setswitchinterval(SWITCH_SECONDS)
    with progress.task("Preparing the model"), progress.shown_by(None):
        app = create_app(folder, **arguments)
    # One customer's matrices are too small to share between threads. This comes after the model,
    # which loads a second BLAS with SciPy, since only libraries that are loaded can be limited.
    threadpool_limits(1, "blas")
    freeze_objects()
    return app


def configuration(
    make_app: Callable[[], ASGIApp], workers: int = 1, trusted_proxies: Sequence[str] = ()
) -> uvicorn.Config:
    for address in trusted_proxies:
        try:
            ip_network(address)
        except ValueError:
            raise InputError(f"A proxy is an IP address or a network, not {address!r}.") from None
    return uvicorn.Config(
        make_app,
        factory=True,
        workers=workers,
        http="h11",  # httptools is faster, but takes headers of any size
        ws="none",
        log_level="warning",
        access_log=False,  # the access log would hold user ids
        server_header=False,
        forwarded_allow_ips=["127.0.0.1", "::1", *trusted_proxies],
        timeout_worker_healthcheck=60,
    )


def run(config: uvicorn.Config, listeners: list[socket.socket]) -> None:
    if config.workers == 1:
        with progress.shown_by(None):
            uvicorn.Server(config).run(listeners)
    else:
        with TemporaryDirectory(prefix="whyrec-") as shared:
            os.environ[SHARED_FOLDER] = shared
            Multiprocess(config, sockets=listeners).run()


def url_of(listener: socket.socket, host: str) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"


def _check_token(token: str | None, host: str, is_public: bool) -> None:
    if token is not None and not re.fullmatch("[!-~]+", token):
        raise InputError("The token must be letters, digits and punctuation, with no spaces.")
    if token is None and (is_public or not is_loopback(host)):
        cause = "A public key" if is_public else f"Listening on {host!r}"
        raise InputError(
            f"{cause} would open the model to the network, so it needs a token. "
            "Set WHYREC_TOKEN to a long random string."
        )


def bound(host: str, port: int) -> socket.socket:
    # asyncio turns off Nagle's algorithm only on sockets that name their protocol.
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from error
    return listener
