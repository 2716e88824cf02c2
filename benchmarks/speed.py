"""Time starting, fitting and bulk lists, with each peer in the same run.

    python -m benchmarks.speed DATA [PART ...]

The parts are start, serve, fit, lists, scale, shop, journal and text.
The last takes the longest.
"""

import itertools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl

import whyrec
from benchmarks import synthetic
from benchmarks.timing import WHYREC, process, seconds, show
from whyrec.recommender.fitting import prepare

# The peer's whole job, as a user would write it: load the factors, rank, write the same table.
IMPLICIT_LISTS = """
import sys, numpy as np, polars as pl, scipy.sparse, threadpoolctl
from implicit.cpu.als import AlternatingLeastSquares
threadpoolctl.threadpool_limits(1, "blas")
folder = sys.argv[1]
model, seen = AlternatingLeastSquares.load(f"{folder}/als.npz"), scipy.sparse.load_npz(f"{folder}/seen.npz")
users = np.arange(seen.shape[0])
items, scores = model.recommend(users, seen, N=20)
pl.DataFrame({"user": users.repeat(20), "item": items.ravel(), "score": scores.ravel()}).write_parquet(f"{folder}/peer.parquet")
"""  # noqa: E501


def als(seen, **settings):
    from implicit.cpu.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, "blas"):  # as its documentation asks
        model = AlternatingLeastSquares(**settings)
        model.fit(seen, show_progress=False)
    return model


def seen_matrix(reviews):
    from scipy.sparse import csr_matrix

    data = prepare(reviews)
    return csr_matrix(data.histories.matrix(data.item_count))


def steam(data, work):
    if not (work / "steam").exists():
        process(*WHYREC, "fit", data / "steam", "--out", work / "steam")
    return work / "steam"


def start(data, work):
    peer, memory = process(sys.executable, "-c", "import polars, numpy", repeats=7)
    show("python -c 'import polars, numpy'", peer, memory)
    for arguments in (["--help"], ["recommend", steam(data, work), "--user", "u100"]):
        took, memory = process(*WHYREC, *arguments, repeats=7)
        show(f"whyrec {arguments[0]}", took, memory, f"{took / peer:.2f}x the time")


def serve(data, work):
    subprocess.run([sys.executable, "-m", "benchmarks.serving", steam(data, work)], check=True)


def fit(data, work):
    reviews = pl.read_parquet(data / "toys/reviews.parquet").filter(random_split="train")
    seen, grid = seen_matrix(reviews), itertools.product((32, 128), (0.1, 10, 100), (1, 10, 40))
    peer = seconds(lambda: [als(seen, factors=f, regularization=r, alpha=a) for f, r, a in grid])
    show("toys: 18 fits of implicit's ALS, not counting their scoring", peer)
    whyrec.fit(reviews.head(2000))  # so that neither side's time includes imports
    for note, mentions in (("", None), (" with its mentions", data / "toys/mentions.parquet")):
        took = seconds(lambda mentions=mentions: whyrec.fit(reviews, mentions=mentions))
        show(f"toys: whyrec.fit{note}", took, note=f"{took / peer:.2f}x the time")


def fit_synthetic(work, rows, users, items, *, text=False):
    process(
        sys.executable,
        "-m",
        "benchmarks.synthetic",
        work / "made.parquet",
        rows,
        users,
        items,
        *["--text"] * text,
    )
    measured = process(*WHYREC, "fit", work / "made.parquet", "--out", work / "made")
    show(
        f"whyrec fit: {rows:,} rows, {users:,} users, {items:,} items" + ", text" * text, *measured
    )


def lists(data, work):
    from scipy.sparse import save_npz

    fit_synthetic(work, 1_000_000, 100_000, 20_000)
    seen = seen_matrix(work / "made.parquet")
    als(seen, factors=128, iterations=3).save(work / "als.npz")
    save_npz(work / "seen.npz", seen, compressed=False)
    peer, memory = process(sys.executable, "-c", IMPLICIT_LISTS, work, repeats=2)
    show("top 20 for all: implicit", peer, memory)
    took, memory = process(
        *WHYREC,
        "recommend",
        work / "made",
        "--all-users",
        "-k",
        20,
        "--output",
        work / "lists.parquet",
        repeats=2,
    )
    show("top 20 for all: whyrec", took, memory, f"{peer / took:.2f}x the users a second")


def scale(data, work):
    fit_synthetic(work, 1_000_000, 100_000, 20_000)
    fit_synthetic(work, 10_000_000, 1_000_000, 200_000)


def shop(data, work):
    """A large shop's nightly fit. Its reviews have stars alone: `text` measures the reading."""
    make = [sys.executable, "-m", "benchmarks.synthetic"]
    process(*make, reviews := work / "reviews.parquet", 1_000_000, 500_000, 50_000)
    process(*make, events := work / "events.parquet", 10_000_000, 1_000_000, 50_000, "--events")
    measured = process(*WHYREC, "fit", reviews, "--interactions", events, "--out", work / "shop")
    show("whyrec fit: 1 million reviews, 10 million events", *measured)


def journal(data, work):
    """A model before and after a million events are posted to it."""
    folder, size = work / "posted", (20_000, 2_000)
    model = whyrec.fit(synthetic.interactions(200_000, *size), out=folder)
    users, starting = model.users[::40], "import sys, whyrec; whyrec.load(sys.argv[1]).warm()"
    for state in ("empty journal", "1 million posted"):
        show(f"{state}: load and warm", *process(sys.executable, "-c", starting, folder, repeats=2))
        model = whyrec.load(folder)
        model.warm()
        for visit in ("first", "next"):
            took = sorted(seconds(lambda u=user, m=model: m.recommend(u)) for user in users)
            show(f"{state}: a customer's {visit} list, median", took[len(took) // 2])
        if state == "empty journal":
            batches = synthetic.events(1_000_000, *size).iter_slices(50_000)
            took = seconds(lambda b=batches, m=model: list(map(m.add_events, b)))
            show("posting 1 million events", took)


def text(data, work):
    for rows in (100_000, 1_000_000):
        os.environ["WHYREC_CACHE"] = str(work / f"cache-{rows}")
        fit_synthetic(work, rows, rows // 10, rows // 50, text=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (start, serve, fit, lists, scale, shop, journal, text)}
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[2:] or parts:
            parts[part](Path(sys.argv[1]), Path(scratch))
