"""Latency and throughput of `whyrec serve`, beside an empty route of the same server.

    python benchmarks/serving.py MODEL_FOLDER [--memory]

It serves a copy of the folder on loopback, and asks for the top 10 with reasons and quotes over
8 connections. The server makes users' top 10 at its start, and keeps each until a change reaches
it. Asking each user once for the top 11 shows what a list costs when it has to be made.
"""

import argparse
import json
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
from itertools import count, cycle, repeat
from urllib.parse import urlencode

import httpx
import numpy as np
import psutil

import whyrec

CONNECTIONS = 8
PHASE_SECONDS = 6
POSTED_AT_ONCE, POST_PAUSE_SECONDS = 5, 0.1
LENGTH = re.compile(rb"content-length: (\d+)\r\n.*?\r\n\r\n", re.DOTALL)


def drive(port: int, paths: Iterator[str], seconds: float) -> tuple[np.ndarray, float]:
    """Latencies, and the time taken. Bare sockets keep the client out of the result."""
    selector, latencies, started = selectors.DefaultSelector(), [], time.perf_counter()

    def ask(connection: socket.socket, state: dict) -> None:
        path = next(paths, None)
        if path is None or time.perf_counter() - started > seconds:
            selector.unregister(connection)
            connection.close()
        else:
            state.update(sent=time.perf_counter(), received=b"")
            connection.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())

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
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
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
        rows = cycle(reviews)
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as client:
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


def speed(port: int, server: psutil.Process, paths: list[str], reviews: list[dict]) -> None:
    rates = []

    def phase(name: str, requests: Iterator[str]) -> None:
        before = sum(server.cpu_times()[:2])
        latencies, seconds = drive(port, requests, PHASE_SECONDS)
        work = (sum(server.cpu_times()[:2]) - before) / len(latencies)
        rates.append(len(latencies) / seconds)
        median, p99 = np.percentile(latencies, [50, 99]) * 1e3
        print(
            f"{name:<30}{len(latencies):>9,}{rates[-1]:>10,.0f}{rates[-1] / rates[0]:>10.2f}"
            f"{median:>9.1f}{p99:>9.1f}{work * 1e6:>9,.0f}"
        )

    drive(port, repeat("/healthz"), 0.5)
    print(f"{'':<30} requests  a second  of empty   p50 ms   p99 ms   CPU µs")
    phase("empty route (/healthz)", repeat("/healthz"))
    phase("top 10, every user in turn", cycle(paths))
    phase("top 11, none made before", (f"{path}&k=11" for path in paths))
    with posting(port, reviews) as posts:
        phase("while reviews are posted", cycle(paths))
    print(f"{len(posts)} posts of {POSTED_AT_ONCE} reviews, median {np.median(posts) * 1e3:.0f} ms")


def memory(
    port: int, server: psutil.Process, paths: list[str], reviews: list[dict], minutes: int
) -> None:
    """Reading alone, and then with posts, in turn. Values of k vary, to fill the server's memo."""
    requests = (f"{random.choice(paths)}&k={10 + number % 5}" for number in count())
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
    paths = [f"/v1/recommendations?{urlencode({'user': user})}" for user in users]
    written = model.snapshot.read_corpus().reviews.drop_nulls("user").select("user", "item", "text")
    reviews = written.sample(min(500, len(written)), seed=0).to_dicts()
    print(model)
    with serving(arguments.folder) as (port, server):
        if arguments.memory:
            memory(port, server, paths, reviews, arguments.memory)
        else:
            speed(port, server, paths, reviews)


if __name__ == "__main__":
    main()
