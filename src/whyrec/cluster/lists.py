"""`recommend_all` on a cluster: each worker loads the model once, and ranks slices of the users."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

import polars as pl

from whyrec.cluster.job import Scratch, job_on
from whyrec.data.sources import PathName, local_path
from whyrec.errors import InputError, StoreError
from whyrec.query.catalogue import Id
from whyrec.query.filters import Where
from whyrec.ranking import Repeats
from whyrec.recommender.core import Recommender
from whyrec.recommender.fitting import load

if TYPE_CHECKING:
    from distributed import Client

_loading = Lock()


def recommend_all(
    cluster: "str | Client",
    folder: PathName,
    out: PathName,
    k: int = 10,
    *,
    repeats: Repeats = "exclude",
    where: Where | None = None,
    only: Iterable[Id] | None = None,
    exclude: Iterable[Id] = (),
    explain: bool = False,
    language: str | None = None,
    task_users: int = 20_000,
) -> int:
    """Write a saved model's lists as a folder of Parquet files. Returns the rows written."""
    if task_users < 1:
        raise InputError(f"task_users must be at least 1, not {task_users}.")
    model = local_path(folder).absolute()
    given = {"repeats": repeats, "where": where, "only": only, "exclude": exclude}
    # Every task needs the whole of a filter, and an iterator could be neither sent nor read twice.
    options: dict[str, Any] = {"explain": explain, "language": language}
    options |= {name: list(v) if isinstance(v, Iterator) else v for name, v in given.items()}
    with job_on(cluster, out, "lists") as job:
        version, count = job.one("Listing users", _list_users, model, task_users)
        tasks = [(model, version, number, k, options) for number in range(count)]
        return sum(job.map("Ranking", _rank, tasks))


def _loaded(scratch: Scratch, folder: Path) -> Recommender:
    with _loading:
        return _load_for_job(scratch, folder)


@lru_cache(maxsize=1)
def _load_for_job(_: Scratch, folder: Path) -> Recommender:
    """Each job loads afresh, so that it sees the reviews posted and deleted since the last."""
    return load(folder)


def _list_users(scratch: Scratch, folder: Path, size: int) -> tuple[int | None, int]:
    model = _loaded(scratch, folder)
    users = pl.DataFrame({"user": model.users}, {"user": pl.String})
    firsts = range(0, max(len(users), 1), size)
    for number, first in enumerate(firsts):
        scratch.write("users", number, users.slice(first, size))
    return model.snapshot.version, len(firsts)


def _rank(
    scratch: Scratch,
    folder: Path,
    version: int | None,
    number: int,
    k: int,
    options: dict[str, Any],
) -> int:
    model = _loaded(scratch, folder)
    if model.snapshot.version != version:
        raise StoreError(f"The model in {folder} was replaced midway. Run again.")
    users = scratch.read("users", number)["user"]
    lists = model.recommend_all(k, users=users.to_list(), **options)
    scratch.write("lists", number, lists)
    return len(lists)
