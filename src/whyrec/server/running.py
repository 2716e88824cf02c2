"""Listening: one socket, and one or more worker processes behind it."""

import os
import re
import socket
import sys
from collections.abc import Callable, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from whyrec import progress
from whyrec.errors import InputError
from whyrec.server.guard import is_loopback
from whyrec.server.metrics import SHARED_FOLDER

if TYPE_CHECKING:
    from starlette.types import ASGIApp

# With Python's default of 5 ms, a thread that tags reviews would hold up each reader many times.
SWITCH_SECONDS = 0.0002


def _make_app(folder: Path, **arguments: Any) -> "ASGIApp":
    """Runs in whichever process serves."""
    from threadpoolctl import threadpool_limits

    from whyrec.server.app import create_app

    sys.setswitchinterval(SWITCH_SECONDS)
    threadpool_limits(1, "blas")  # one user's products are too small to share out
    with progress.task("Preparing the model"), progress.shown_by(None):
        return create_app(folder, **arguments)


def serve(
    folder: str | PathLike[str],
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    token: str | None = None,
    allowed_hosts: Sequence[str] = (),
    workers: int = 1,
    sample_users: Sequence[str] = (),
    on_listening: Callable[[str], object] = lambda url: None,
) -> None:
    """Serve a model folder until interrupted. Port 0 picks a free one."""
    import uvicorn
    from uvicorn.supervisors import Multiprocess

    from whyrec.recommender.fitting import load

    if token is not None and not re.fullmatch("[!-~]+", token):
        raise InputError("The token must be letters, digits and punctuation, with no spaces.")
    if token is None and not is_loopback(host):
        raise InputError(
            f"Listening on {host!r} would open the model to the network, so it needs a token. "
            "Set WHYREC_TOKEN to a long random string."
        )
    config = uvicorn.Config(
        partial(
            _make_app,
            Path(folder).absolute(),
            token=token,
            hosts=[host, *allowed_hosts],
            sample_users=sample_users,
        ),
        factory=True,
        workers=workers,
        ws="none",
        log_level="warning",
        access_log=False,  # its lines would hold user ids
        server_header=False,
        proxy_headers=False,
        timeout_worker_healthcheck=60,
    )
    with _bound(host, port) as listener:
        # A folder that cannot be served is refused here, once.
        if workers == 1:
            config.load()
        else:
            load(folder)
        listener.listen(config.backlog)
        on_listening(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
        if workers == 1:
            with progress.shown_by(None):
                uvicorn.Server(config).run([listener])
        else:
            with TemporaryDirectory(prefix="whyrec-") as shared:
                os.environ[SHARED_FOLDER] = shared
                Multiprocess(config, sockets=[listener]).run()


def _bound(host: str, port: int) -> socket.socket:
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
