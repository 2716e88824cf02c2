"""Fit the networks on actions hidden from the signals, then build the signals from all actions."""

from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from whyrec import progress
from whyrec.cores import core_count
from whyrec.models.base import Arrays, Slot
from whyrec.models.blend import checking, learning
from whyrec.models.blend.examples import Examples, examples_of
from whyrec.models.blend.kernels import Floats
from whyrec.models.blend.network import Network
from whyrec.models.blend.packing import build_index
from whyrec.models.blend.settings import BlendSettings
from whyrec.models.blend.shortlisting import with_learnt_demand
from whyrec.models.blend.signals import Signal, signals_for
from whyrec.models.blend.tasks import Task, tasks_for, training_set_of
from whyrec.models.blend.training_set import TrainingSet
from whyrec.models.training_data import TrainingData

# Examples that one network learns from, which bounds the memory for their signals.
MOST_EXAMPLES = {"new": 18_000, "again": 6000, "together": 18_000}
# This many networks are trained from different random weights, and averaged.
MEMBERS = 3
# Each fold that runs at once holds its own tables, which is most of the memory of a large fit.
MOST_THREADS, MOST_ACTIONS_AT_ONCE = 4, 16_000_000


class TrainedNetwork(NamedTuple):
    network: Network
    share: float
    bounds: Floats
    """`[2, fact]`: the range of each user fact in its examples."""
    mean_facts: Floats
    examples: int
    check: checking.Check | None


def fit_blend(
    data: TrainingData, settings: BlendSettings, seed: int
) -> tuple[BlendSettings, Arrays, dict[str, Any]]:
    training, rng = training_set_of(data, settings, seed), np.random.default_rng(seed)
    tasks = tasks_for(training, rng)
    affordable = max(MOST_ACTIONS_AT_ONCE // (len(training.actions) + 1), 1)
    # Every job has its own generator and one BLAS thread, so the number of cores changes nothing.
    pool = ThreadPoolExecutor(min(core_count(), MOST_THREADS, affordable))
    trained: dict[Slot, list[TrainedNetwork]] = {}
    with threadpool_limits(1, "blas"):
        try:
            found = _examples(pool, tasks, training, rng)
            building = pool.submit(build_index, training, is_final=True)
            for task in tasks:
                signals = signals_for(training.has, task.slot)
                trained.setdefault(task.slot, []).append(
                    _train(pool, task, found.pop(0), signals, rng)
                )
            networks, shares, _, facts, *_ = zip(*trained["new"], strict=True)
            index = with_learnt_demand(
                building.result(),
                Network.weighted_sum(networks, shares),
                signals_for(training.has, "new"),
                facts[0],
                training.row_length,
            )
        finally:
            pool.shutdown(cancel_futures=True)
    if "again" not in trained:
        trained["again"] = [_with_repeats(each, training) for each in trained["new"]]
    arrays, notes = dict(index.arrays), {}
    for slot, results in trained.items():
        arrays |= {f"{slot}_{name}": array for name, array in _stacked(results).items()}
        notes[slot] = {
            "signals": [each._asdict() for each in signals_for(training.has, slot)],
            "shares": [each.share for each in results],
            "examples": sum(each.examples for each in results),
            "checks": [each.check._asdict() for each in results if each.check],
        }
    return training.settings, arrays, {"layout": index.layout, "slots": notes}


def _examples(
    pool: Executor, tasks: Sequence[Task], training: TrainingSet, rng: np.random.Generator
) -> list[list[Examples]]:
    """For each task, its folds' examples. A fold that several tasks share is built once."""
    jobs = {}
    for fold in dict.fromkeys(fold for task in tasks for fold in task.folds):
        quotas = {t.slot: MOST_EXAMPLES[t.slot] // len(t.folds) for t in tasks if fold in t.folds}
        jobs[fold] = pool.submit(examples_of, fold, training, quotas, rng.spawn(1)[0])
    with progress.task("Learning from held-out rows", len(jobs)) as advance:
        for job in jobs.values():
            job.result()
            advance(1)
    return [[jobs[fold].result()[task.slot] for fold in task.folds] for task in tasks]


def _train(
    pool: Executor,
    task: Task,
    found: list[Examples],
    signals: list[Signal],
    rng: np.random.Generator,
) -> TrainedNetwork:
    """Train an ensemble. Its first member leaves out some users, on whom it is then checked."""
    users = np.concatenate([each.users for each in found])
    rows = [np.flatnonzero(~checking.is_checked(users)), *[np.arange(len(users))] * (MEMBERS - 1)]
    jobs = [
        pool.submit(learning.train, found, own, signals, task.penalty, rng.spawn(1)[0])
        for own in rows
    ]
    members = [job.result() for job in jobs]
    check = checking.check(members[0], found, signals)
    if check and check.failed:
        # The starting weights only break the signal's ties.
        alone = np.array([each.name == check.best_signal for each in signals], np.float32)
        members = [Network.linear(alone + 1e-3 * learning.starting_weights(signals, fixed=False))]
    fixed = Network.linear(learning.starting_weights(signals, fixed=True))
    network = Network.weighted_sum([fixed, *members], [1, *[1 / len(members)] * len(members)])
    count = sum(each.form == "user_fact" for each in signals)
    facts = np.concatenate([each.values[:, -count:, 0] for each in found])
    facts = facts if len(facts) else np.ones((1, count), np.float32)
    bounds, means = np.quantile(facts, [0.005, 0.995], axis=0), facts.mean(axis=0)
    return TrainedNetwork(network, task.share, bounds.astype(np.float32), means, len(users), check)


def _with_repeats(trained: TrainedNetwork, training: TrainingSet) -> TrainedNetwork:
    """A network for new items, with starting weights for the signals that buying again adds."""
    known, signals = (signals_for(training.has, slot) for slot in ("new", "again"))
    weights = np.zeros((len(trained.network.outputs), len(signals)), np.float32)
    for place, signal in enumerate(signals):
        if signal in known:
            weights[:, place] = trained.network.weights[:, known.index(signal)]
        else:
            weights[0, place] = signal.start
    network = trained.network._replace(weights=weights)
    return trained._replace(network=network, examples=0, check=None)


def _stacked(results: Sequence[TrainedNetwork]) -> Arrays:
    """One slot's networks, padded to the same number of units, and bounds that suit them all."""
    networks = [each.network for each in results]
    units = max(len(each.outputs) for each in networks)
    weights = np.zeros((len(networks), units, networks[0].weights.shape[1]), np.float32)
    outputs = np.zeros((len(networks), units), np.float32)
    for place, each in enumerate(networks):
        weights[place, : len(each.outputs)], outputs[place, : len(each.outputs)] = each
    bounds = np.array([each.bounds for each in results])
    shared = np.stack([bounds[:, 0].max(axis=0), bounds[:, 1].min(axis=0)])
    return {"weights": weights, "outputs": outputs, "bounds": shared}
