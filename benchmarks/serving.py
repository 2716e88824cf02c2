"""Latency and throughput of `whyrec serve`, beside an empty route of the same server.

    python benchmarks/serving.py MODEL_FOLDER [--memory]

It serves a copy of the folder on loopback, and asks for the top 10 with reasons and quotes over
8 connections. Every list is computed for its request, and recorded. The first pass starts on a
server that has answered nothing. The posted reviews are the folder's own, by other customers.
"""

import argparse
import json
import os
import random
import re
import selectors
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, repeat
from urllib.parse import urlencode

import httpx
import numpy as np
import psutil

import whyrec
from whyrec.server.tokens import customer_token

CONNECTIONS = 8
PHASE_SECONDS = 6
POSTED_AT_ONCE, POST_PAUSE_SECONDS = 5, 0.1
TOKEN, KEY, SECRET, ORIGIN = "token", "key", "s" * 32, "https://shop.example"
LENGTH = re.compile(rb"content-length: (\d+)\r\n.*?\r\n\r\n", re.DOTALL)


def owners_request(path: str, **query: object) -> bytes:
    return _request(f"{path}?{urlencode(query)}", f"Authorization: Bearer {TOKEN}")


def shoppers_request(user: str) -> bytes:
    headers = f"Origin: {ORIGIN}\r\nAuthorization: Bearer {customer_token(user, SECRET)}"
    return _request(f"/v1/public/list?key={KEY}", headers)


def _request(target: str, headers: str) -> bytes:
    return f"GET {target} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n\r\n".encode()


def drive(port: int, requests: Iterator[bytes], seconds: float) -> tuple[np.ndarray, float]:
    """Latencies, and the time taken. Bare sockets keep the client out of the result."""
    selector, latencies, started = selectors.DefaultSelector(), [], time.perf_counter()

    def ask(connection: socket.socket, state: dict) -> None:
        if time.perf_counter() - started > seconds:
            selector.unregister(connection)
            connection.close()
        else:
            state.update(sent=time.perf_counter(), received=b"")
            connection.sendall(next(requests))

    for _ in range(CONNECTIONS):
        connection = socket.create_connection(("127.0.0.1", port))
        ask(connection, selector.register(connection, selectors.EVENT_READ, {}).data)
    while selector.get_map():
        for key, _ in selector.select():
            if not (chunk := key.fileobj.recv(1 << 20)):
                raise SystemExit("The server closed a connection.")
            received = key.data["received"] = key.data["received"] + chunk
            head = LENGTH.search(received)
            if head and len(received) >= head.end() + int(head[1]):
                latencies.append(time.perf_counter() - key.data["sent"])
                if not received.startswith(b"HTTP/1.1 200"):
                    raise SystemExit(f"A request failed: {received[:300]!r}")
                ask(key.fileobj, key.data)
    return np.array(latencies), time.perf_counter() - started


@contextmanager
def serving(folder: str) -> Iterator[tuple[int, psutil.Process]]:
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(folder, f"{scratch}/model")
        command = [sys.executable, "-m", "whyrec", "serve", copy, "--port", "0"]
        command += ["--token", TOKEN, "--public-key", KEY, "--allow-origin", ORIGIN]
        command += ["--rate-limit", str(10**9)]
        env = os.environ | {"WHYREC_SIGNING_SECRET": SECRET}
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=env) as process:
            try:
                line = process.stderr.readline()
                if not (address := re.search(r"127\.0\.0\.1:(\d+)", line)):
                    raise SystemExit(line + process.stderr.read())
                yield int(address[1]), psutil.Process(process.pid)
            finally:
                process.terminate()


@contextmanager
def posting(port: int, reviews: list[dict]) -> Iterator[list[float]]:
    """Post these reviews over and over in the background. Yields each post's latency."""
    stop, latencies = threading.Event(), []

    def post() -> None:
        rows, url = cycle(reviews), f"http://127.0.0.1:{port}"
        headers = {"Authorization": f"Bearer {TOKEN}"}
        with httpx.Client(base_url=url, headers=headers, trust_env=False) as client:
            while not stop.wait(POST_PAUSE_SECONDS):
                started = time.perf_counter()
                body = [next(rows) for _ in range(POSTED_AT_ONCE)]
                client.post("/v1/reviews", json=body, timeout=60).raise_for_status()
                latencies.append(time.perf_counter() - started)

    thread = threading.Thread(target=post)
    thread.start()
    yield latencies
    if not thread.is_alive():
        raise SystemExit("A post failed.")
    stop.set()
    thread.join()


def speed(port: int, server: psutil.Process, users: list[str], reviews: list[dict]) -> None:
    def phase(name: str, requests: Iterator[bytes]) -> None:
        before = sum(server.cpu_times()[:2])
        latencies, seconds = drive(port, requests, PHASE_SECONDS)
        work = (sum(server.cpu_times()[:2]) - before) / len(latencies)
        median, p99 = np.percentile(latencies, [50, 99]) * 1e3
        print(
            f"{name:<30}{len(latencies):>9,}{len(latencies) / seconds:>10,.0f}"
            f"{median:>9.1f}{p99:>9.1f}{work * 1e6:>9,.0f}"
        )

    empty, lists = repeat(owners_request("/healthz")), top_tens(users)
    drive(port, empty, 0.5)
    print(f"{'':<30} requests  a second   p50 ms   p99 ms   CPU µs")
    phase("empty route (/healthz)", empty)
    phase("top 10, first pass", lists)
    phase("top 10, later", lists)
    phase("top 10, with the public key", cycle([shoppers_request(user) for user in users]))
    with posting(port, reviews) as posts:
        phase("while reviews are posted", lists)
    print(f"{len(posts)} posts of {POSTED_AT_ONCE} reviews, median {np.median(posts) * 1e3:.0f} ms")


def top_tens(users: list[str]) -> Iterator[bytes]:
    return cycle([owners_request("/v1/recommendations", user=user) for user in users])


def memory(
    port: int, server: psutil.Process, users: list[str], reviews: list[dict], minutes: int
) -> None:
    """Reading alone, and then with posts, in turn."""
    requests = top_tens(users)
    for minute in range(minutes + 1):
        print(json.dumps({"minute": minute, "rss_mb": server.memory_info().rss >> 20}), flush=True)
        if minute < minutes:
            drive(port, requests, 30)
            with posting(port, reviews):
                drive(port, requests, 30)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder")
    parser.add_argument(
        "--memory",
        metavar="MINUTES",
        nargs="?",
        const=10,
        type=int,
        help="watch memory under load, for 10 minutes",
    )
    arguments = parser.parse_args()
    model = whyrec.load(arguments.folder)
    users = model.users
    random.seed(0)
    random.shuffle(users)
    written = model.live.snapshot.scan_reviews().select("item", "text").drop_nulls().collect()
    sample = written.sample(min(500, len(written)), seed=0).to_dicts()
    reviews = [row | {"user": random.choice(users)} for row in sample]
    print(model)
    with serving(arguments.folder) as (port, server):
        if arguments.memory:
            memory(port, server, users, reviews, arguments.memory)
        else:
            speed(port, server, users, reviews)


if __name__ == "__main__":
    main()
