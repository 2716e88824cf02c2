"""ASKAT's epoch beside the plain version's on `steam`, and a whole fit of `beauty`.

python -m benchmarks.askat_speed DATA [--beauty]
"""

import argparse
import resource
import time
from pathlib import Path

import numpy as np
import polars as pl
import torch

import whyrec
from benchmarks.askat_plain import PlainAskat
from benchmarks.sagcn_speed import report, seconds
from whyrec.models.askat.graph import GraphBuilder
from whyrec.models.askat.learner import AttentionLearner
from whyrec.models.askat.settings import AskatSettings, KgatSettings
from whyrec.models.training.backends import CompiledBackend
from whyrec.ranking.sampling import Sampler
from whyrec.recommender.fitting import prepare


def training_rows(folder):
    return pl.read_parquet(folder / "reviews.parquet").filter(random_split="train")


def time_epochs(name, data, settings):
    """An epoch is the ranking phase, the TransR phase and the refresh of attention."""
    rng = np.random.default_rng(0)
    graph = GraphBuilder(data, settings).graph(np.ones(len(data.entry_rows), bool))
    ours = AttentionLearner(graph, settings, CompiledBackend(), rng)
    plain, sampler = PlainAskat(ours, settings), Sampler(data.histories)
    ranking_adam, graph_adam = (
        torch.optim.Adam([plain.nodes, *own], settings.learning_rate)
        for own in (plain.weights, [plain.shifts, plain.projections])
    )

    def step(adam, loss):
        adam.zero_grad()
        loss.backward()
        adam.step()

    def plain_epoch():
        batches = list(sampler.epoch(settings.batch_size, 1, rng))
        for batch in batches:
            step(ranking_adam, plain.ranking_loss(batch))
        for batch in batches:
            step(graph_adam, plain.graph_loss(*ours.transr.draw(len(batch.users), rng)))
        plain.refresh()

    def our_epoch():
        ours.epoch(sampler.epoch(settings.batch_size, 1, rng), rng)

    opinions = len(graph.opinions.users)
    print(f"{torch.get_num_threads()} threads, {len(graph.heads):,} edges, {opinions:,} opinions")
    report(f"an epoch of {name}", seconds(plain_epoch, 2), seconds(our_epoch, 3))


def epochs_on_steam(folder):
    """The plain ASKAT lists each view's neighbours in full. KGAT has no views to slow it."""
    data = prepare(training_rows(folder), items=folder / "items.jsonl.gz")
    time_epochs("kgat", data, KgatSettings(preset="paper"))
    time_epochs("askat", data, AskatSettings(preset="paper"))


def fit_beauty(folder):
    started = time.perf_counter()
    fitted = whyrec.fit(training_rows(folder), graph=folder / "graph.parquet", model="askat")
    minutes, notes = (time.perf_counter() - started) / 60, fitted.model.notes
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(
        f"beauty: {notes['edges']:,} edges, {len(notes['validation'])} epochs to early stopping "
        f"and {notes['epochs']} on all rows, {minutes:.1f} minutes, {gigabytes:.1f} GB at most"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--beauty", action="store_true", help="fit beauty instead: many minutes")
    arguments = parser.parse_args()
    if arguments.beauty:
        fit_beauty(arguments.data / "beauty")
    else:
        epochs_on_steam(arguments.data / "steam")
