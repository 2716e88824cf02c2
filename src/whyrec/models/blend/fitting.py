"""Fit the mixing networks on rows hidden from the signals, then build the signals on all rows."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from whyrec import progress
from whyrec.cores import core_count
from whyrec.models.base import Arrays
from whyrec.models.blend import content, goals, learning
from whyrec.models.blend.build import build_signals, has_times
from whyrec.models.blend.folds import Lesson, aligned, learn_from, random_folds, time_folds
from whyrec.models.blend.kernels import Floats
from whyrec.models.blend.network import Network
from whyrec.models.blend.settings import BlendSettings
from whyrec.models.blend.signals import Signals
from whyrec.models.training_data import TrainingData

# All of a time fold's users choose from the same few trending items, so it holds less information.
PENALTIES = {"else": 1, "next": 5}
# Where the weights start, and stay if there is too little data to say better.
GUESS = {
    "together": 0.5,
    "count": 0.3,
    "ease": 0.2,
    "text": 0.2,
    "attributes": 0.3,
    "links_to": 0.3,
    "popularity": 0.3,
    "mean_rating": 0.3,
}
SHARE_SAMPLE = 3000
# Each fold that runs at once holds its own tables, which is most of the memory of a large fit.
MOST_THREADS = 4


class Trained(NamedTuple):
    network: Network
    typical: Floats
    lessons: list[Lesson]


def fit_blend(
    data: TrainingData, settings: BlendSettings, seed: int
) -> tuple[BlendSettings, Arrays, dict[str, Any]]:
    rng = np.random.default_rng(seed)
    timed = "time" not in settings.without and settings.next_share != 0 and has_times(data)
    folds = [*random_folds(data, rng), *(time_folds(data) if timed else ())]
    words = None if "text" in settings.without else content.review_words(data)
    if settings.aspect_signals:
        data.read_spans()  # once, and not in every thread

    # Every job has its own generator and one BLAS thread, so the number of cores changes nothing.
    pool = ThreadPoolExecutor(min(core_count(), MOST_THREADS))
    with (
        progress.task("Learning from held-out reviews", len(folds)) as advance,
        threadpool_limits(1, "blas"),
    ):
        try:
            built = pool.submit(build_signals, data, words, settings, seed)
            lessons = [
                pool.submit(learn_from, fold, data, words, settings, rng.spawn(1)[0], seed)
                for fold in folds
            ]
            training = {}
            for goal, factor in PENALTIES.items():
                own = [job for job, fold in zip(lessons, folds, strict=True) if fold.goal == goal]
                penalty = factor * settings.penalty
                training[goal] = pool.submit(_train, built, own, penalty, rng.spawn(1)[0])
            for job in lessons:
                job.result()
                advance(1)
            trained = {goal: job.result() for goal, job in training.items()}
        finally:
            pool.shutdown(cancel_futures=True)
        return _assembled(built.result(), trained, settings)


def _assembled(
    signals: Signals, trained: dict[str, Trained], settings: BlendSettings
) -> tuple[BlendSettings, Arrays, dict[str, Any]]:
    examples = {goal: [e.examples for e in each.lessons] for goal, each in trained.items()}
    if not learning.count_of(examples["next"]):
        del examples["next"]
    networks = [trained[goal].network for goal in examples]
    typical = trained["else"].typical
    typical[: signals.personal_count] = 0
    arrays = signals.arrays | {
        "network_weights": np.stack([network.weights for network in networks]),
        "network_outputs": np.stack([network.outputs for network in networks]),
        "typical": typical,
    }
    if "next" in examples:
        arrays["return_weights"] = weights = goals.fit_returns(
            np.hstack([each.user_facts for each in trained["next"].lessons]),
            np.hstack([each.came_back for each in trained["next"].lessons]),
        )
        if settings.next_share is None:
            samples = [learning.thinned(each, SHARE_SAMPLE) for each in examples.values()]
            share = goals.choose_next_share(networks, samples, signals.names, weights)
            settings = settings.model_copy(update={"next_share": share})
    sizes = {goal: learning.count_of(each) for goal, each in examples.items()}
    return settings, arrays, signals.notes | {"validation_users": sizes}


def _train(
    built: Future[Signals], folds: list[Future[Lesson]], penalty: float, rng: np.random.Generator
) -> Trained:
    names = built.result().names
    lessons = [aligned(fold.result(), names) for fold in folds]
    guess = np.array([GUESS.get(name, 0) for name in names], np.float32)
    return Trained(*learning.train([e.examples for e in lessons], guess, penalty, rng), lessons)
