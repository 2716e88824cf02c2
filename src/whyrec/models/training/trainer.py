"""The training loop: epochs, early stopping, the last fit on all rows, and resuming."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from whyrec import progress
from whyrec.models.base import Arrays, Run
from whyrec.models.training.settings import TrainingSettings
from whyrec.models.training_data import TrainingData
from whyrec.models.validation import validate
from whyrec.models.vector_model import Vectors, check_finite
from whyrec.ranking import Histories, random_split, time_split
from whyrec.ranking.sampling import Sampler, TrainingBatch

# With fewer rows than this to validate on, the best epoch would be a matter of chance.
FEWEST_VALIDATION_ROWS = 100
UNVALIDATED_EPOCHS = 30


class Learner(ABC):
    """A model while it trains."""

    parameters: list[Tensor]
    optimiser_state: list[Tensor]

    @abstractmethod
    def epoch(self, batches: Iterable[TrainingBatch], rng: np.random.Generator) -> None: ...

    @abstractmethod
    def vectors(self) -> tuple[Vectors, Vectors]:
        """The users' vectors and the items' vectors."""

    def refresh(self) -> None:  # noqa: B027
        """Work out again whatever is derived from the parameters."""


LearnerT = TypeVar("LearnerT", bound=Learner)
Build = Callable[[NDArray[np.bool_], np.random.Generator], LearnerT]
"""Makes a new learner that sees only the marked entries of the histories."""


class Trained(NamedTuple, Generic[LearnerT]):
    learner: LearnerT
    notes: dict[str, Any]


@dataclass
class _Position:
    """How far a fit has come."""

    curve: list[float] = field(default_factory=list)
    """The validation score after each epoch of the search."""
    last_fit_epochs: int = 0
    best: list[Tensor] = field(default_factory=list)
    """The best epoch's parameters, where there is to be no last fit."""
    resumed: list[Tensor] = field(default_factory=list)

    @property
    def best_epoch(self) -> int:
        return int(np.argmax(self.curve)) + 1 if self.curve else 0


def validation_entries(
    data: TrainingData, settings: TrainingSettings, seed: int
) -> NDArray[np.bool_]:
    """The entries of the histories that choose the number of epochs."""
    histories, ratios = data.histories, (1 - settings.validation_share, settings.validation_share)
    if data.goal == "next" and settings.validation_split == "auto":
        latest = time_split(histories.days, ratios) == 1
        is_returning = histories.where(~latest).lengths[histories.owners] > 0
        if np.count_nonzero(latest & is_returning) >= FEWEST_VALIDATION_ROWS:
            return np.asarray(latest)
    rng = np.random.default_rng([seed, 0])
    return np.asarray(random_split(histories.owners, ratios, rng) == 1)


def score_vectors(
    users: Vectors, items: Vectors, known: Histories, held_out: Histories, measure: str
) -> float:
    """One full-ranking validation."""
    name, _, k = measure.partition("@")
    return validate(
        lambda some: users[some.users] @ items.T,
        known,
        held_out,
        len(items),
        "ndcg" if name == "ndcg" else "recall",
        int(k),
    )


class Trainer(Generic[LearnerT]):
    """`inputs` are the learner's arrays beside the histories: a checkpoint must match them all."""

    def __init__(
        self,
        build: Build[LearnerT],
        data: TrainingData,
        settings: TrainingSettings,
        run: Run,
        inputs: Sequence[NDArray[Any]] = (),
    ) -> None:
        self._build, self._settings, self._run = build, settings, run
        self._histories = histories = data.histories
        self._held = validation_entries(data, settings, run.seed)
        digest = hashlib.sha256(f"{settings!r} {run.seed}".encode())
        arrays: list[NDArray[Any]] = [histories.starts, histories.items, self._held, *inputs]
        for array in arrays:
            digest.update(array.tobytes())
        self._name = digest.hexdigest()[:24]
        self._at = self._read()
        self._note = ", resumed" if self._at.resumed else ""

    def train(self) -> Trained[LearnerT]:
        settings, at, held = self._settings, self._at, self._held
        if not settings.patience:
            return self._last_fit(settings.epochs)
        if np.count_nonzero(held) < FEWEST_VALIDATION_ROWS:
            return self._last_fit(min(settings.epochs, UNVALIDATED_EPOCHS))
        if not at.last_fit_epochs:
            learner = self._search(held)
            if not settings.refit:
                _copy(at.best, learner.parameters)
                learner.refresh()
                return self._result(learner, at.best_epoch)
            del learner
        return self._last_fit(at.best_epoch)

    def _search(self, held: NDArray[np.bool_]) -> LearnerT:
        settings, at = self._settings, self._at
        learner, run_epoch = self._start(~held)
        known, held_out = self._histories.where(~held), self._histories.where(held)
        users = self._rng(1).permutation(np.flatnonzero(held_out.lengths * known.lengths))
        users = np.sort(users[: settings.validation_users])
        known, held_out = known.take(users), held_out.take(users)
        with progress.task(f"Epochs, until validation stops improving{self._note}") as advance:
            advance(len(at.curve))
            while len(at.curve) < min(settings.epochs, at.best_epoch + settings.patience):
                run_epoch(len(at.curve))
                vectors = learner.vectors()
                check_finite(*vectors)
                at.curve.append(score_vectors(*vectors, known, held_out, settings.stop_on))
                if not settings.refit and at.best_epoch == len(at.curve):
                    at.best = [tensor.detach().clone() for tensor in learner.parameters]
                self._write(learner)
                advance(1)
        return learner

    def _last_fit(self, epochs: int) -> Trained[LearnerT]:
        learner, run_epoch = self._start(np.ones(len(self._histories.items), bool))
        with progress.task(f"Epochs on all rows{self._note}", epochs) as advance:
            advance(self._at.last_fit_epochs)
            while self._at.last_fit_epochs < epochs:
                run_epoch(self._at.last_fit_epochs)
                self._at.last_fit_epochs += 1
                self._write(learner)
                advance(1)
        return self._result(learner, epochs)

    def _start(self, kept: NDArray[np.bool_]) -> tuple[LearnerT, Callable[[int], None]]:
        learner = self._build(kept, self._rng(2))
        if self._at.resumed:
            _copy(self._at.resumed, learner.parameters + learner.optimiser_state)
            learner.refresh()
            self._at.resumed = []
        sampler = Sampler(self._histories.where(kept))
        batch_size = self._settings.batch_for(int(kept.sum()))

        def run_epoch(number: int) -> None:
            # With a generator for each epoch, a resumed fit draws what an unbroken one does.
            rng = self._rng(3 + number)
            learner.epoch(sampler.epoch(batch_size, self._settings.negatives, rng), rng)

        return learner, run_epoch

    def _rng(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self._run.seed, stream])

    def _result(self, learner: LearnerT, epochs: int) -> Trained[LearnerT]:
        return Trained(learner, {"epochs": epochs, "validation": self._at.curve})

    def _write(self, learner: Learner) -> None:
        if self._run.checkpoints is None:
            return
        at = self._at
        state: Arrays = {"curve": np.array(at.curve), "last_fit": np.array([at.last_fit_epochs])}
        groups = {"best": at.best, "live": learner.parameters + learner.optimiser_state}
        for group, tensors in groups.items():
            state |= {f"{group}{n:04}": t.detach().cpu().numpy() for n, t in enumerate(tensors)}
        self._run.checkpoints.write(self._name, state)

    def _read(self) -> _Position:
        state = None if self._run.checkpoints is None else self._run.checkpoints.read(self._name)
        if state is None:
            return _Position()
        best, live = (
            [torch.tensor(state[name]) for name in sorted(state) if name.startswith(group)]
            for group in ("best", "live")
        )
        return _Position(state["curve"].tolist(), int(state["last_fit"][0]), best, live)


@torch.no_grad()
def _copy(sources: Sequence[Tensor], targets: Sequence[Tensor]) -> None:
    for source, target in zip(sources, targets, strict=True):
        target.copy_(source.view_as(target))
