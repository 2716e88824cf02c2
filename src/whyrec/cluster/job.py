"""Steps on a cluster. Only paths and counts travel through Dask; tables go through shared files."""

import re
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import polars as pl

from whyrec import progress
from whyrec.data import write_table
from whyrec.data.messages import warn
from whyrec.data.sources import PathName, local_path
from whyrec.errors import EndpointError, InputError, MissingExtraError
from whyrec.text import tagger

if TYPE_CHECKING:
    from distributed import Client

WAIT_SECONDS = 30
Result = TypeVar("Result")


@dataclass(frozen=True)
class Scratch:
    """A job's folder, beside its output. Files are written whole, so any task may run twice."""

    folder: Path

    def write(self, kind: str, number: int, table: pl.DataFrame) -> None:
        # A task that outlives a failed job must not bring the folder back.
        if self.folder.is_dir():
            write_table(table, self._file(kind, number))

    def read(self, kind: str, number: int) -> pl.DataFrame:
        return pl.read_parquet(self._file(kind, number), glob=False)

    def scan(self, kind: str) -> pl.LazyFrame:
        return pl.scan_parquet(self.files(kind), glob=False)

    def files(self, kind: str) -> list[Path]:
        return sorted(self.folder.glob(f"{kind}-*.parquet"))

    def _file(self, kind: str, number: int) -> Path:
        return self.folder / f"{kind}-{number:06}.parquet"


@dataclass(frozen=True)
class Job:
    client: "Client"
    scratch: Scratch

    def map(
        self, description: str, step: Callable[..., Result], arguments: Iterable[tuple[Any, ...]]
    ) -> list[Result]:
        """`step(scratch, *each)` for each of the arguments, on the workers."""
        from distributed import as_completed

        # As partials, the arguments reach the step as they are, and Dask does not look inside them.
        tasks = [partial(step, self.scratch, *each) for each in arguments]
        name, ours = f"{step.__name__.strip('_')}-{uuid.uuid4().hex}", _versions()
        futures = [
            self.client.submit(partial(_run, task, self.scratch, ours), key=(name, number))
            for number, task in enumerate(tasks)
        ]
        try:
            with progress.task(description, len(futures)) as advance:
                for _ in as_completed(futures, loop=self.client.loop, with_results=True):
                    advance(1)
            return [future.result() for future in futures]
        finally:
            self.client.cancel(futures)

    def one(self, description: str, step: Callable[..., Result], *arguments: Any) -> Result:
        return self.map(description, step, [arguments])[0]


@contextmanager
def job_on(cluster: "str | Client", out: PathName, kind: str) -> Iterator[Job]:
    """When the block ends well, the scratch files of this `kind` become the folder `out`."""
    try:
        from distributed import KilledWorker
        from distributed.client import FutureCancelledError, FuturesCancelledError
    except ImportError as error:
        raise MissingExtraError("--cluster", "dask") from error

    target = local_path(out).resolve()
    _check_replaceable(target, kind)
    scratch = Scratch(target.with_name(f".{uuid.uuid4().hex}.partial"))
    with _connected(cluster) as client:
        try:
            scratch.folder.mkdir(parents=True)
            yield Job(client, scratch)
            _publish(scratch, kind, target)
        except KilledWorker as error:
            raise EndpointError(
                "Several workers died on the same task, most likely for lack of memory."
            ) from error
        except (FutureCancelledError, FuturesCancelledError) as error:
            raise EndpointError("The scheduler went away, or cancelled the work.") from error
        except OSError as error:
            raise InputError(f"Cannot write {out}: {error.strerror or error}.") from error
        finally:
            shutil.rmtree(scratch.folder, ignore_errors=True)


@contextmanager
def _connected(cluster: "str | Client") -> Iterator["Client"]:
    from distributed import Client

    if not isinstance(cluster, str):
        yield cluster
        return
    # Given no address, Dask would start a cluster of its own.
    if not re.fullmatch(r"(\w+://)?\S+:\d+", cluster):
        raise InputError("--cluster takes a scheduler's address, such as tcp://scheduler:8786.")
    try:
        client = Client(cluster, timeout=WAIT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise EndpointError(f"Cannot reach a Dask scheduler at {cluster}: {error}") from error
    try:
        if not client.nthreads():
            warn(f"The cluster at {cluster} has no workers yet. The work waits for one.")
        yield client
    finally:
        client.close()


def _versions() -> str:
    """What the results depend on. Polars' hashes, which place rows, differ between its releases."""
    return f"whyrec {version('whyrec')}, tagger {tagger.version()}, polars {version('polars')}"


def _run(task: Callable[[], Result], scratch: Scratch, driver_versions: str) -> Result:
    if (ours := _versions()) != driver_versions:
        raise EndpointError(f"A worker has {ours}, but this machine has {driver_versions}.")
    if not scratch.folder.is_dir():
        raise EndpointError(
            f"A worker cannot see {scratch.folder.parent}. Every machine needs the input and the "
            "output at the same paths."
        )
    return task()


def _check_replaceable(target: Path, kind: str) -> None:
    if target.suffix.lower() in (".csv", ".jsonl"):
        raise InputError(f"Cannot write {target}: a cluster writes a folder of Parquet files.")
    if target.exists() and not (
        target.is_dir()
        and all(re.fullmatch(rf"{kind}-\d{{6}}\.parquet", path.name) for path in target.iterdir())
    ):
        raise InputError(f"{target} exists and is not a folder of {kind}, so it was left alone.")


def _publish(scratch: Scratch, kind: str, target: Path) -> None:
    finished, earlier = scratch.folder / "finished", scratch.folder / "earlier"
    finished.mkdir()
    for file in scratch.files(kind):
        file.rename(finished / file.name)
    _check_replaceable(target, kind)
    if target.exists():
        shutil.copymode(target, finished)
        target.rename(earlier)
    try:
        finished.rename(target)
    except BaseException:
        if earlier.exists():
            earlier.rename(target)
        raise
