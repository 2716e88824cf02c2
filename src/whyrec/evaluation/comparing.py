"""`evaluate`: several entrants, one split, one table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whyrec.data import Corpus, Source
from whyrec.data.messages import counted
from whyrec.errors import InputError
from whyrec.evaluation.baselines import Baseline, parse_entrant
from whyrec.evaluation.entrants import Entrant, RandomOrder, Scorer, check_labels
from whyrec.evaluation.holdout import Holdout, make_holdout
from whyrec.evaluation.measuring import list_metrics, ranked_lists, score_metrics
from whyrec.evaluation.outside_lists import OutsideLists
from whyrec.evaluation.report import Evaluation
from whyrec.evaluation.results import Result
from whyrec.evaluation.sampled import SampledCases
from whyrec.evaluation.splitting import Reviews, Split
from whyrec.evaluation.tasks import PROTOCOLS, check_task
from whyrec.models import DEFAULT_MODEL
from whyrec.models.base import Slot

DEFAULT_KS = (5, 10, 20)
LARGEST_K = 1000
_BASELINES = {
    "new": ("ease", "mf", "popular", "trending"),
    "again": ("own-frequency", "ease"),
    "together": ("co-occurrence", "ease", "trending"),
}
AnyEntrant = Entrant | Baseline | RandomOrder | OutsideLists | Scorer
Models = str | AnyEntrant | Sequence[str | AnyEntrant]


def evaluate(
    reviews: Reviews | Split = None,
    models: Models | None = None,
    *,
    task: Slot = "new",
    split: str | None = None,
    ratios: Sequence[float] | None = None,
    test: Source | Corpus | None = None,
    min_reviews: int = 1,
    k: int | Sequence[int] | None = None,
    negatives: int | None = None,
    sample_users: int | None = None,
    seed: int = 0,
    device: str = "cpu",
    **reading: Any,
) -> Evaluation:
    """Fit each model on the training rows, and measure its lists against the test rows.

    Args:
        reviews: As for `whyrec.fit`, to which `items=`, `mentions=` and the like also belong.
            Or what `whyrec.split` gave.
        models: Names such as `mf` or `mf:epochs=5`, or an `Entrant`, `OutsideLists` or `Scorer`
            each. All meet the first in a paired test. By default, `blend` and the baselines.
        task: `new` for items that a customer does not own yet, `again` for all that they go on
            to buy, or `together` for the missing item of an order.
        split: As for `whyrec.split`. By default `time`, if there are times.
        ratios: Train and test, or train, validation and test.
        test: The test rows, in place of a split. All of `reviews` is then for training.
        min_reviews: First cut to the users and items that keep so many rows.
        k: The list lengths to measure. By default 5, 10 and 20. With `negatives`, those of 1, 5
            and 10 that do not exceed it.
        negatives: Rank one test item of each user against so many others, and not against all.
        sample_users: With `negatives`, the most users to test.
        seed: For the split, the sample, and each model that has none of its own.
    """
    if models is None:
        models = default_entrants(reviews.method if isinstance(reviews, Split) else split, task)
    entrants = _checked(models, negatives, sample_users)
    ks = list_lengths(k, negatives)
    holdout = make_holdout(
        reviews, split, ratios, test, min_reviews, seed, reading, check_task(task)
    )
    return evaluate_on(
        holdout,
        entrants,
        k=ks,
        negatives=negatives,
        sample_users=sample_users,
        seed=seed,
        device=device,
    )


def evaluate_on(
    holdout: Holdout,
    models: Models,
    *,
    k: int | Sequence[int] | None = None,
    negatives: int | None = None,
    sample_users: int | None = None,
    seed: int = 0,
    device: str = "cpu",
) -> Evaluation:
    """As `evaluate`, on `Holdout.of(split(reviews))`, whose text is read once for all calls."""
    entrants, ks = _checked(models, negatives, sample_users), list_lengths(k, negatives)
    if negatives is not None and holdout.task != "new":
        raise InputError(f"--negatives does not go with --task {holdout.task}.")
    if holdout.among_test_items:
        for each in entrants:
            if isinstance(each, Entrant):
                each.check_split("items")
        if not any(isinstance(each, RandomOrder) for each in entrants):
            entrants.append(RandomOrder())
    sample = None if negatives is None else SampledCases(holdout, negatives, sample_users, seed)
    notes = holdout.notes(sampled=sample is not None)
    # A file of lists can turn out to be unusable, which is best known before any model is fitted.
    ready = {
        e.label: e.ranker(holdout, seed, device) for e in entrants if isinstance(e, OutsideLists)
    }
    results = []
    for entrant in entrants:
        facts: dict[str, Any]
        if isinstance(entrant, Scorer):
            assert sample is not None
            scores, seconds = sample.ask(entrant)
            (lists, more), facts = sample.lists(scores), {"fit_seconds": seconds}
        else:
            ranker = ready.get(entrant.label) or entrant.ranker(holdout, seed, device)
            notes += ranker.notes
            facts = ranker.facts
            if sample is None:
                lists, more = ranked_lists(ranker, holdout, max(ks)), score_metrics(ranker, holdout)
            else:
                lists, more = sample.lists(sample.scores_of(ranker))
            del ranker  # so that only one model is in memory at a time
        if isinstance(entrant, OutsideLists) and (short := _short_lists(lists, holdout)):
            notes.append(
                f"{entrant.label}: {counted(short, 'list')} with fewer than {max(ks)} items, "
                "whose empty places are misses."
            )
        held_out = holdout.held_out if sample is None else sample.positives
        per_user, overall = list_metrics(lists, held_out, holdout, ks)
        results.append(Result(entrant.label, per_user | more, overall, lists, **facts))

    users = np.arange(len(holdout.known)) if sample is None else sample.users
    protocol = "every held-out item" if holdout.among_test_items else PROTOCOLS[holdout.task]
    if sample is not None:
        protocol = f"one test item against {counted(negatives or 0, 'sampled negative')}"
        notes.append(
            f"Sampled: {len(users):,} of {counted(len(holdout.known), 'test user')}. "
            "Sampled scores are far above those of ranking every item."
        )
    return Evaluation(
        holdout.description,
        protocol,
        ks,
        holdout.counts,
        notes,
        holdout.user_ids.gather(users),
        holdout.item_ids,
        holdout.known.lengths[users],
        results,
    )


def default_entrants(split: str | None, task: Slot = "new") -> list[Entrant | Baseline]:
    baselines = () if split == "items" else _BASELINES[check_task(task)]
    return [parse_entrant(model) for model in (DEFAULT_MODEL, *baselines)]


def _checked(models: Models, negatives: int | None, sample_users: int | None) -> list[AnyEntrant]:
    given = models if isinstance(models, Sequence) and not isinstance(models, str) else [models]
    entrants = [parse_entrant(each) if isinstance(each, str) else each for each in given]
    for each in entrants:
        if not isinstance(each, AnyEntrant):
            raise InputError(f"{each!r} is not a model's name, an Entrant, OutsideLists or Scorer.")
    check_labels([each.label for each in entrants])
    if negatives is None:
        if sample_users is not None:
            raise InputError("--sample-users needs --negatives.")
        if any(isinstance(each, Scorer) for each in entrants):
            raise InputError("A Scorer needs negatives=N. To rank every item, give OutsideLists.")
    elif negatives < 1 or (sample_users is not None and sample_users < 1):
        raise InputError("--negatives and --sample-users must be at least 1.")
    elif any(isinstance(each, OutsideLists) for each in entrants):
        raise InputError("--lists holds no scores for sampled items. Leave out --negatives.")
    return entrants


def _short_lists(lists: NDArray[np.int32], holdout: Holdout) -> int:
    """How many lists end early, though there were items left to fill them."""
    lengths = np.count_nonzero(lists >= 0, axis=1)
    left = holdout.counts["items"] - holdout.known.lengths - holdout.withheld.lengths
    return int(np.count_nonzero((lengths > 0) & (lengths < np.minimum(left, lists.shape[1]))))


def list_lengths(k: int | Sequence[int] | None, negatives: int | None) -> list[int]:
    if k is None:
        # A list that holds every sampled item cannot miss.
        k = DEFAULT_KS if negatives is None else [n for n in (1, 5, 10) if n <= negatives]
    ks = sorted({k} if isinstance(k, int) else set(k))
    if not ks or ks[0] < 1 or ks[-1] > LARGEST_K:
        raise InputError(f"Each k must be from 1 to {LARGEST_K:,}.")
    return ks
