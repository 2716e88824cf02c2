"""Fit the networks on actions hidden from the signals, then build the signals from all actions."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from whyrec import progress
from whyrec.cores import core_count
from whyrec.models.base import Arrays, Slot
from whyrec.models.blend import checking, content, folds, learning
from whyrec.models.blend.evidence import Evidence
from whyrec.models.blend.examples import Examples, examples_of
from whyrec.models.blend.folds import Fold
from whyrec.models.blend.kernels import Floats
from whyrec.models.blend.network import Network
from whyrec.models.blend.packing import build_index
from whyrec.models.blend.settings import BlendSettings
from whyrec.models.blend.signals import Signal, signals_for
from whyrec.models.training_data import TrainingData

# Examples that one network learns from, which bounds the memory for their signals.
MOST_EXAMPLES = {"new": 20_000, "again": 6000, "together": 10_000}
# With fewer returning customers than this in all time folds, random folds are added to them.
FEWEST_RETURNING = 200
# So many networks are trained from different starts, and averaged.
MEMBERS = 3
# The users of one time fold all choose among the same trending items, so it holds less information.
TIME_PENALTY = 5
# One user in so many is kept from the first network, to check it on.
CHECKED_ONE_IN = 5
# Each fold that runs at once holds its own tables, which is most of the memory of a large fit.
MOST_THREADS, MOST_ACTIONS_AT_ONCE = 4, 16_000_000


class Task(NamedTuple):
    """One network to train."""

    slot: Slot
    folds: list[Fold]
    penalty: float
    share: float = 1.0
    """Its part in the slot's mixture."""


class Trained(NamedTuple):
    network: Network
    bounds: Floats
    """`[2, fact]`: the range of each user fact in its examples."""
    examples: int
    check: checking.Check | None


def fit_blend(
    data: TrainingData, settings: BlendSettings, seed: int
) -> tuple[BlendSettings, Arrays, dict[str, Any]]:
    evidence, rng = evidence_of(data, settings, seed), np.random.default_rng(seed)
    tasks = tasks_for(evidence, rng)
    distinct = list({id(fold): fold for task in tasks for fold in task.folds}.values())
    threads = min(
        core_count(), MOST_THREADS, max(MOST_ACTIONS_AT_ONCE // (len(evidence.actions) + 1), 1)
    )

    # Every job has its own generator and one BLAS thread, so the number of cores changes nothing.
    pool = ThreadPoolExecutor(threads)
    with (
        progress.task("Learning from held-out rows", len(distinct)) as advance,
        threadpool_limits(1, "blas"),
    ):
        try:
            found = {}
            for fold in distinct:
                quotas = {
                    task.slot: MOST_EXAMPLES[task.slot] // len(task.folds)
                    for task in tasks
                    if any(fold is each for each in task.folds)
                }
                found[id(fold)] = pool.submit(examples_of, fold, evidence, quotas, rng.spawn(1)[0])
            built = pool.submit(build_index, evidence, is_final=True)
            for job in found.values():
                job.result()
                advance(1)
            started = [
                _start_training(
                    pool,
                    task,
                    [found[id(f)].result()[task.slot] for f in task.folds],
                    evidence,
                    rng,
                )
                for task in tasks
            ]
            trained = [_finished(*each) for each in started]
            index = built.result()
        finally:
            pool.shutdown(cancel_futures=True)
    arrays, notes = _slots(tasks, trained, evidence)
    return evidence.settings, index.arrays | arrays, {"layout": index.layout, "slots": notes}


def evidence_of(data: TrainingData, settings: BlendSettings, seed: int) -> Evidence:
    """With `next_share` settled, and the groups that follow from the others."""
    evidence = Evidence(data, settings, seed)
    share = settings.next_share
    if share is None:
        share = float(data.goal == "next" and "time" in evidence.has)
    evidence.settings = settings.model_copy(update={"next_share": share})
    derived = {
        "content": evidence.has & {"text", "titles", "attributes"},
        "links": content.has_links(evidence),
        # Only a network that fills gaps in the past can use the demand at the time of a history.
        "hindsight": share < 1,
    }
    evidence.has |= {name for name, is_there in derived.items() if is_there}
    return evidence


def tasks_for(evidence: Evidence, rng: np.random.Generator) -> list[Task]:
    penalty, is_timed = evidence.settings.penalty, "time" in evidence.has
    share = (evidence.settings.next_share or 0.0) * is_timed
    by_time = list(folds.time_folds(evidence)) if is_timed else []
    tasks = []
    if share > 0:
        returning = sum(_returning(evidence, fold) for fold in by_time)
        more = [] if returning >= FEWEST_RETURNING else list(folds.random_folds(evidence, rng, 3))
        tasks.append(Task("new", by_time + more, TIME_PENALTY * penalty, share))
    if share < 1:
        at_random = list(folds.random_folds(evidence, rng, folds.RANDOM_PARTS - 1))
        tasks.append(Task("new", at_random, penalty, 1 - share))
    slots: dict[Slot, str] = {"again": "repeats", "together": "baskets"}
    if wanted := [slot for slot, group in slots.items() if group in evidence.has]:
        by_basket = by_time or list(folds.basket_folds(evidence, rng))
        tasks += [Task(slot, by_basket, penalty) for slot in wanted]
    return tasks


def _returning(evidence: Evidence, fold: Fold) -> int:
    owners = evidence.actions.events.owners
    return int(np.isin(np.unique(owners[fold.wanted]), owners[fold.known]).sum())


def _start_training(
    pool: ThreadPoolExecutor,
    task: Task,
    found: list[Examples],
    evidence: Evidence,
    rng: np.random.Generator,
) -> tuple[list[Future[Network]], list[Examples], list[Signal]]:
    signals, users = signals_for(evidence.has, task.slot), np.concatenate([e.users for e in found])
    rows = [np.flatnonzero(users % CHECKED_ONE_IN), *[np.arange(len(users))] * (MEMBERS - 1)]
    members = [
        pool.submit(learning.train, found, own, signals, task.penalty, rng.spawn(1)[0])
        for own in rows
    ]
    return members, found, signals


def _finished(
    members: list[Future[Network]], found: list[Examples], signals: list[Signal]
) -> Trained:
    networks = [job.result() for job in members]
    unseen = [
        Examples(*(array[rows] for array in each))
        for each in found
        for rows in [
            np.flatnonzero(each.users % CHECKED_ONE_IN == 0)[: checking.MOST_CHECKED // len(found)]
        ]
    ]
    check = checking.check(
        networks[0], Examples(*map(np.concatenate, zip(*unseen, strict=True))), signals
    )
    if check and check.failed:
        # The starting weights only break the signal's ties.
        alone = np.array([each.name == check.best_signal for each in signals], np.float32)
        networks = [Network.linear(alone + 1e-3 * learning.starting_weights(signals, fixed=False))]
    fixed = Network.linear(learning.starting_weights(signals, fixed=True))
    network = Network.weighted_sum([fixed, *networks], [1, *[1 / len(networks)] * len(networks)])
    count = sum(each.form == "user_fact" for each in signals)
    facts = np.concatenate([each.values[:, -count:, 0] for each in found])
    bounds = np.quantile(facts, [0.005, 0.995], axis=0) if len(facts) else np.ones((2, count))
    return Trained(network, bounds.astype(np.float32), len(facts), check)


def _slots(
    tasks: Sequence[Task], trained: Sequence[Trained], evidence: Evidence
) -> tuple[Arrays, dict[str, Any]]:
    """The arrays and notes of each slot that has its own networks."""
    arrays, notes = {}, {}
    for slot in dict.fromkeys(["new", "again", *(task.slot for task in tasks)]):
        signals = signals_for(evidence.has, slot)
        own = [
            (task.share, each)
            for task, each in zip(tasks, trained, strict=True)
            if task.slot == slot
        ]
        if not own:
            own = [
                (task.share, _extended(each, signals_for(evidence.has, "new"), signals))
                for task, each in zip(tasks, trained, strict=True)
                if task.slot == "new"
            ]
        shares, results = zip(*own, strict=True)
        units = max(len(each.network.outputs) for each in results)
        spare = [(0, units - len(each.network.outputs)) for each in results]
        padded = [
            (np.pad(r.network.weights, (n, (0, 0))), np.pad(r.network.outputs, n))
            for r, n in zip(results, spare, strict=True)
        ]
        arrays[f"{slot}_weights"], arrays[f"{slot}_outputs"] = map(
            np.stack, zip(*padded, strict=True)
        )
        lows, highs = zip(*(each.bounds for each in results), strict=True)
        arrays[f"{slot}_bounds"] = np.stack([np.max(lows, axis=0), np.min(highs, axis=0)])
        notes[slot] = {
            "signals": [each._asdict() for each in signals],
            "shares": list(shares),
            "examples": sum(each.examples for each in results),
            "checks": [each.check._asdict() for each in results if each.check],
        }
    return arrays, notes


def _extended(trained: Trained, known: Sequence[Signal], signals: Sequence[Signal]) -> Trained:
    """The same network for other signals, of which the added ones keep their starting weights."""
    weights = np.zeros((len(trained.network.outputs), len(signals)), np.float32)
    for place, signal in enumerate(signals):
        if signal in known:
            weights[:, place] = trained.network.weights[:, known.index(signal)]
        else:
            weights[0, place] = signal.start
    return Trained(Network(weights, trained.network.outputs), trained.bounds, 0, None)
