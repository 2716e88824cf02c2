import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest
from fastapi.testclient import TestClient

from tests.recommender.conftest import folder, original, quick_fit  # noqa: F401
from tests.server.keys import public_site
from whyrec.server.app import create_app


@dataclass
class Server:
    url: str
    process: subprocess.Popen
    log: Path

    def kill(self, how=signal.SIGKILL):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, how)
        self.process.wait(30)


@pytest.fixture(scope="session")
def until():
    def until(condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, "It never happened."
            time.sleep(0.05)
        return result

    return until


@pytest.fixture(scope="session")
def start(tmp_path_factory, until):
    """Run a `whyrec` command that serves, on a free loopback port."""

    @contextmanager
    def start(*arguments):
        log = tmp_path_factory.mktemp("server") / "log"
        command = [sys.executable, "-m", "whyrec", *map(str, arguments), "--port", "0"]
        with log.open("w") as file:
            process = subprocess.Popen(command, stdout=file, stderr=file, start_new_session=True)
        server = Server("", process, log)

        def announced():
            assert process.poll() is None, log.read_text()
            return re.search(r"http://127\.0\.0\.1:\d+", log.read_text())

        try:
            server.url = until(announced)[0]
            httpx.get(f"{server.url}/healthz", timeout=120, trust_env=False).raise_for_status()
            yield server
        finally:
            server.kill(signal.SIGINT)

    return start


@pytest.fixture
def client(folder):  # noqa: F811
    with TestClient(create_app(folder), base_url="http://localhost") as client:
        yield client


@pytest.fixture
def site(folder):  # noqa: F811
    with public_site(folder) as site:
        yield site
