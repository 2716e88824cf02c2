"""SAGCN's speed beside the plain version, on `office` with synthetic tags at Table 5's densities.

python -m benchmarks.sagcn_speed DATA [--recbole PYTHON] [--to-best]
"""

import argparse
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import polars as pl
import torch

from benchmarks import sagcn_recbole
from benchmarks.sagcn_plain import PlainSagcn
from whyrec.models.base import Run
from whyrec.models.sagcn.learner import GraphLearner, adjacency
from whyrec.models.sagcn.model import LightGcn, Sagcn
from whyrec.models.sagcn.settings import SagcnSettings
from whyrec.models.training.backends import CompiledBackend
from whyrec.models.training.trainer import score_vectors, validation_entries
from whyrec.ranking import metrics
from whyrec.ranking.sampling import Sampler
from whyrec.recommender.fitting import prepare

DENSITIES = (0.82, 0.81, 0.80, 0.77, 0.77, 0.71, 0.45, 0.44)
PAPER = SagcnSettings(preset="paper")
BASELINE_PATIENCE = 5


def seconds(work, repeats):
    """The median of so many runs."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return median(times)


def report(what, baseline, ours, against="plain"):
    print(
        f"{what}: {against} {baseline:.3f} s, whyrec {ours:.3f} s, {baseline / ours:.1f}×",
        flush=True,
    )


class Contest:
    """Both versions, with the same graphs, starting vectors, sampler and validation rows."""

    def __init__(self, data, kind, settings):
        self.settings, self.rng = settings, np.random.default_rng(0)
        histories, at_random = data.histories, {"validation_split": "random"}
        held = validation_entries(data, settings.model_copy(update=at_random), seed=0)
        tested = np.flatnonzero(histories.where(held).lengths)
        self.everyone, self.sampler = histories.where(~held), Sampler(histories.where(~held))
        self.known, self.held_out = self.everyone.take(tested), histories.where(held).take(tested)
        self.held = held
        tags = [graph.weights * ~held for graph in kind.graphs(data, settings, seed=0)]
        graphs = [adjacency(histories, data.item_count, weights) for weights in tags]
        self.ours = GraphLearner(graphs, data.user_count, settings, CompiledBackend(), self.rng)
        edges = [(histories.owners[weights > 0], histories.items[weights > 0]) for weights in tags]
        sizes = data.user_count, data.item_count
        self.plain = PlainSagcn(edges, *sizes, self.ours.parameters, settings.layers)
        self.adam = torch.optim.Adam(self.plain.parameters(), settings.learning_rate)

    def batches(self):
        return self.sampler.epoch(self.settings.batch_size, 1, self.rng)

    def our_epoch(self):
        self.ours.epoch(self.batches(), self.rng)

    def plain_epoch(self):
        self.plain.epoch(self.batches(), self.adam, self.settings.l2)

    def our_ndcg(self):
        return score_vectors(*self.ours.vectors(), self.known, self.held_out, "ndcg@20")

    def plain_ndcg(self):
        hits = metrics.gains(self.plain.top_items(self.known, 20), self.held_out)
        return metrics.ndcg(hits, self.held_out.lengths, 20).mean()


class Stopwatch(list):
    """Takes the place of checkpoints, to note the time after each epoch."""

    def read(self, name):
        return None

    def write(self, name, state):
        self.append(time.perf_counter())


def time_to_best(data):
    """Both validate after each epoch. The baseline's epochs after its best are not counted."""
    contest, curve, times = Contest(data, Sagcn, PAPER), [], []
    started = time.perf_counter()
    while not curve or len(curve) <= np.argmax(curve) + BASELINE_PATIENCE:
        contest.plain_epoch()
        curve.append(contest.plain_ndcg())
        times.append(time.perf_counter() - started)
    best = int(np.argmax(curve))
    print(f"The baseline's best validation NDCG@20 is {100 * curve[best]:.2f}, at epoch {best + 1}")
    stopwatch, started = Stopwatch(), time.perf_counter()
    notes = Sagcn.fit(data, SagcnSettings(refit=False), Run(checkpoints=stopwatch)).notes
    reached = np.flatnonzero(np.array(notes["validation"]) >= curve[best])
    print(f"With default settings, whyrec's best is {100 * max(notes['validation']):.2f}")
    if len(reached):
        report("time to the baseline's best", times[best], stopwatch[reached[0]] - started)
    else:
        print("whyrec did not reach the baseline's best")


def against_recbole(data, python):
    contest = Contest(data, LightGcn, SagcnSettings(preset="paper", layers=3))
    rows = data.corpus.reviews[data.entry_rows]
    parts = {"train": rows.filter(~contest.held)} | dict.fromkeys(
        ["valid", "test"], rows.filter(contest.held)
    )
    settings = {
        "n_layers": 3,
        "train_batch_size": PAPER.batch_size,
        "epochs": 5,
        "stopping_step": 0,
    }
    with tempfile.TemporaryDirectory() as folder:
        theirs = sagcn_recbole.run(python, folder, parts, "LightGCN", settings)["seconds"]
    report("a LightGCN epoch", median(theirs), seconds(contest.our_epoch, 15), "RecBole")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--recbole", metavar="PYTHON", help="the Python of RecBole's environment")
    parser.add_argument("--to-best", action="store_true", help="train the baseline to its best too")
    arguments = parser.parse_args()

    reviews = pl.read_parquet(arguments.data / "office/reviews.parquet").filter(
        random_split="train"
    )
    rng = np.random.default_rng(0)
    mentions = pl.concat(
        reviews.filter(rng.random(len(reviews)) < density).select(
            "user", "item", aspect=pl.lit(f"aspect {number}"), sentiment=0
        )
        for number, density in enumerate(DENSITIES)
    )
    data = prepare(reviews, mentions=mentions)
    contest = Contest(data, Sagcn, PAPER)
    print(f"{torch.get_num_threads()} threads, {len(contest.everyone.items):,} training rows")
    report("an epoch", seconds(contest.plain_epoch, 3), seconds(contest.our_epoch, 3))
    report("an evaluation", seconds(contest.plain_ndcg, 3), seconds(contest.our_ndcg, 3))
    plain, ours = 100 * contest.plain_ndcg(), 100 * contest.our_ndcg()
    print(f"NDCG@20 after 3 epochs: plain {plain:.2f}, whyrec {ours:.2f}")
    if arguments.recbole:
        against_recbole(data, arguments.recbole)
    if arguments.to_best:
        time_to_best(data)


if __name__ == "__main__":
    main()
