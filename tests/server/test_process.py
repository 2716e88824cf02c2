"""`whyrec serve` as a real process, with workers, refits and kills."""

import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import httpx

import whyrec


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


def test_schemathesis_finds_no_server_error(start, folder, tmp_path):
    with start("serve", folder) as server:
        command = [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{server.url}/openapi.json",
        ]
        command += [
            "--checks",
            "not_a_server_error,response_schema_conformance,status_code_conformance",
        ]
        command += ["--phases", "coverage,fuzzing", "--max-examples", "10", "--seed", "0"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
