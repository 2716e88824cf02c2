"""`whyrec serve` as a real process, with workers, refits and kills."""

import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import httpx

import whyrec
from tests.server.keys import KEY, ORIGIN, OWNER, SECRET, TOKEN
from whyrec.server.tokens import customer_token

PUBLIC = ("--token", TOKEN, "--public-key", KEY, "--allow-origin", ORIGIN)
CHECKS = "not_a_server_error,response_schema_conformance,status_code_conformance"


def test_nothing_acknowledged_is_lost_across_workers_a_refit_and_a_kill(start, folder, until):
    acknowledged, versions, killing = [], [], []

    def write(name):
        # A new connection for each request, so that they reach both workers.
        limits = httpx.Limits(max_keepalive_connections=0)
        with httpx.Client(base_url=server.url, limits=limits, timeout=120, trust_env=False) as http:
            for number in count():
                row = {"user": f"{name}{number}@example.com", "item": "tent-1", "rating": 4}
                try:
                    for _retry in range(2):
                        http.post("/v1/reviews", json=[row]).raise_for_status()
                    acknowledged.append(row["user"])
                    answer = http.get("/v1/recommendations", params={"user": row["user"], "k": 1})
                    assert answer.json()["personalised"]
                    versions.append(http.get("/v1/catalogue").json()["version"])
                except httpx.TransportError:
                    if killing:
                        return
                    raise

    def running(condition):
        return lambda: condition() or any(writer.done() for writer in writers)

    before = whyrec.load(folder).item("tent-1").reviews
    with ThreadPoolExecutor() as pool, start("serve", folder, "--workers", 2) as server:
        writers = [pool.submit(write, name) for name in "ab"]
        until(running(lambda: len(acknowledged) > 10))
        whyrec.refit(folder)
        until(running(lambda: versions[-10:] == [2] * 10))
        answered = len(acknowledged)
        metrics = httpx.get(f"{server.url}/metrics", trust_env=False).text
        killing.append(True)
        server.kill()
        for writer in writers:
            writer.result()

    for model in (whyrec.load(folder), whyrec.refit(folder)):
        posters = {user for user in model.users if "@" in user}
        assert set(acknowledged) <= posters
        assert model.item("tent-1").reviews == before + len(posters)
    [stored] = [line for line in metrics.splitlines() if line.startswith("whyrec_changes_total")]
    assert float(stored.split()[-1]) >= 2 * answered
    assert "example.com" not in server.log.read_text()


def test_a_port_in_use_or_a_missing_model_is_one_line(run, folder, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy = run("serve", folder, "--port", taken.getsockname()[1], succeeds=False)
    missing = run("serve", tmp_path / "nothing", "--port", 0, succeeds=False)
    for done, words in (busy, "Cannot listen"), (missing, "not a whyrec model"):
        [line] = done.stderr.splitlines()
        assert words in line


def test_the_rate_limit_is_for_each_shopper_behind_a_proxy(start, folder):
    def status(shopper):
        headers = {"Origin": ORIGIN, "X-Forwarded-For": shopper}
        url = f"{server.url}/v1/public/item?key={KEY}&item=tent-1"
        return httpx.get(url, headers=headers, timeout=60, trust_env=False).status_code

    with start("serve", folder, *PUBLIC, "--rate-limit", 1) as server:
        # A proxy adds the address that it saw after any that the client claims.
        shoppers = ["192.0.2.1", "192.0.2.2", "192.0.2.3, 192.0.2.1"]
        assert [status(shopper) for shopper in shoppers] == [200, 200, 429]


def test_schemathesis_finds_no_server_error(start, folder, tmp_path, monkeypatch):
    monkeypatch.setenv("WHYREC_SIGNING_SECRET", SECRET)
    # Without real keys and ids, hardly any request would get past the first check.
    (tmp_path / "schemathesis.toml").write_text(
        f"""
        headers = {{ Authorization = "Bearer {TOKEN}" }}
        [[operations]]
        include-path-regex = "^/v1/public/"
        headers = {{ Origin = "{ORIGIN}", Authorization = "Bearer {customer_token("a", SECRET)}" }}
        parameters = {{ key = "{KEY}" }}
        [[operations]]
        include-path-regex = "/(item|quotes|ask|similar|explanation)$"
        parameters = {{ item = "tent-1" }}
        """
    )
    flags = *PUBLIC, "--rate-limit", 10**6, "--compare", "popular"
    with start("serve", folder, *flags) as server:
        command = [Path(sys.executable).with_name("schemathesis"), "run"]
        command += [f"{server.url}/openapi.json", "--checks", CHECKS]
        command += ["--phases", "coverage,fuzzing", "--max-examples", "10", "--seed", "0"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        metrics = httpx.get(f"{server.url}/metrics", headers=OWNER, trust_env=False).text
    assert done.returncode == 0, done.stdout
    for route in (
        "public/list",
        "public/item",
        "public/quotes",
        "public/ask",
        "quotes",
        "together",
    ):
        assert f'route="/v1/{route}",status="200"' in metrics, route
