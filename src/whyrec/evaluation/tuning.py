"""`tune`: search a model's settings on validation rows. Test rows are dropped before it starts."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from whyrec import progress
from whyrec.data.messages import counted, warn
from whyrec.errors import InputError, MissingExtraError, WhyrecError
from whyrec.evaluation import page, splitting, statistics
from whyrec.evaluation.comparing import list_lengths
from whyrec.evaluation.entrants import Entrant
from whyrec.evaluation.holdout import Holdout
from whyrec.evaluation.measuring import user_metrics
from whyrec.evaluation.report import figure
from whyrec.evaluation.splitting import TEST, VALIDATION, Split
from whyrec.models import DEFAULT_MODEL, model_class

if TYPE_CHECKING:
    from optuna import Trial
    from rich.console import RenderableType

METRICS = ("ndcg", "recall", "precision", "hit_rate", "mrr", "graded_ndcg", "liked_ndcg")
TRIALS_SHOWN = 10


@dataclass(frozen=True)
class Attempt:
    settings: dict[str, Any]
    value: float | None
    """None if the fit failed, and then `error` says why."""
    error: str | None = None


@dataclass(frozen=True, repr=False)
class Tuning:
    model: str
    metric: str
    validation: str
    trials: list[Attempt]
    """The first has the model's defaults."""

    @property
    def best(self) -> Attempt:
        return self._ranked()[0]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"best": asdict(self.best)}

    def __rich__(self) -> "RenderableType":
        names = list(dict.fromkeys(name for trial in self.trials for name in trial.settings))
        shown = [t for n, t in enumerate(self._ranked()) if n < TRIALS_SHOWN or t is self.trials[0]]
        rows = [
            [figure(None if trial.value is None else 100 * trial.value)]
            + [str(trial.settings.get(name, "default")) for name in names]
            for trial in shown
        ]
        tried = counted(len(self.trials), "trial")
        heading = f"The best of {tried} of {self.model}, on {self.validation}."
        return page.for_terminal([heading, page.Table([f"{self.metric}, %", *names], rows)])

    def __repr__(self) -> str:
        return page.to_text(self.__rich__())

    def _ranked(self) -> list[Attempt]:
        """The best first, and those that failed last."""
        return sorted(self.trials, key=lambda trial: 1 if trial.value is None else -trial.value)


def tune(
    reviews: splitting.Reviews = None,
    model: str = DEFAULT_MODEL,
    *,
    settings: Mapping[str, object] | None = None,
    trials: int = 30,
    timeout: float | None = None,
    metric: str = "ndcg@20",
    split: str | None = None,
    ratios: Sequence[float] | None = None,
    min_reviews: int = 1,
    seed: int = 0,
    device: str = "cpu",
    **reading: Any,
) -> Tuning:
    """Try the defaults, and then settings that Optuna suggests. `settings` stay fixed.

    The split is the one that `evaluate` makes from the same arguments. No trial starts after
    `timeout` seconds. Ctrl-C ends the search, and gives the trials so far.
    """
    import optuna

    entrant = Entrant.parse(model)
    entrant = Entrant(entrant.model, {**(settings or {}), **entrant.settings})
    entrant.check_split(split)
    model, fixed = entrant.model, dict(entrant.settings)
    name, _, length = metric.lower().partition("@")
    if name not in METRICS or not length.isdecimal():
        raise InputError(f"--metric takes NAME@K, with a name from {', '.join(METRICS)}.")
    [k] = list_lengths(int(length), None)
    metric = f"{name}@{k}"
    if trials < 1:
        raise InputError(f"--trials must be at least 1, not {trials}.")
    made = splitting.split(
        reviews, split, ratios=ratios, min_reviews=min_reviews, seed=seed, **reading
    )
    holdout = _validation_holdout(made, seed)
    attempts: list[Attempt] = []

    def measure(chosen: Mapping[str, object]) -> float:
        ranker = Entrant(model, chosen).ranker(holdout, seed, device)
        if np.isnan(value := statistics.mean(user_metrics(ranker, holdout, [k])[metric])):
            raise InputError(f"{metric} needs ratings that the validation rows do not have.")
        return value

    def objective(trial: "Trial") -> float:
        suggested = model_class(model).suggest(trial) if attempts else {}
        if attempts and not suggested.keys() - fixed.keys():
            raise InputError(f"{model} has no setting left to search.")
        chosen = {setting: _rounded(value) for setting, value in suggested.items()} | fixed
        try:
            value = measure(chosen)
        except WhyrecError as error:
            if not attempts or isinstance(error, MissingExtraError):
                raise
            attempts.append(Attempt(chosen, None, str(error)))
            raise optuna.TrialPruned from None
        finally:
            advance(1)
        attempts.append(Attempt(chosen, value))
        return value

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        sampler = optuna.samplers.TPESampler(seed=seed % 2**32, n_startup_trials=trials // 4 + 2)
        with progress.task(f"Tuning {model}", trials) as advance:
            study = optuna.create_study(direction="maximize", sampler=sampler)
            study.optimize(objective, trials, timeout)
    except KeyboardInterrupt:
        if not attempts:
            raise
        warn(f"Stopped after {len(attempts)} of {trials} trials.")
    finally:
        optuna.logging.set_verbosity(verbosity)
    return Tuning(model, metric, f"validation rows chosen {holdout.description}", attempts)


def _validation_holdout(made: Split, seed: int) -> Holdout:
    """The split's validation rows, or else a split of its training rows in the same way."""
    kept = made.parts < TEST
    rest, method = made.data_of(kept), made.method
    if (is_validation := made.parts[kept] == VALIDATION).any():
        return Holdout.of(Split(rest, is_validation * np.int8(TEST), method, made.description))
    if method == "column":
        method = "time" if splitting.goal_of(made.train, made.test) == "next" else "random"
    return Holdout.of(splitting.split(rest, method, seed=seed))


def _rounded(value: object) -> object:
    """Short enough to print and to type, so that what is printed is exactly what was tried."""
    return float(f"{value:.3g}") if isinstance(value, float) else value
