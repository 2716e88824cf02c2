"""`evaluate`: several entrants, one split, one table."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from whyrec.data import Corpus, Source, read_corpus
from whyrec.data.table import counted
from whyrec.errors import InputError
from whyrec.evaluation import splitting
from whyrec.evaluation.entrants import AnyEntrant, Entrant, OutsideLists, RandomOrder, Scorer
from whyrec.evaluation.holdout import Holdout
from whyrec.evaluation.measuring import list_metrics, ranked_lists, score_metrics
from whyrec.evaluation.results import Evaluation, Result
from whyrec.evaluation.sampled import Sample
from whyrec.models import DEFAULT_MODEL, model_class

DEFAULT_KS = (5, 10, 20)
LARGEST_K = 1000
Models = str | AnyEntrant | Sequence[str | AnyEntrant]


def evaluate(
    reviews: splitting.Reviews,
    models: Models | None = None,
    *,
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
        models: Names, or an `Entrant`, `OutsideLists` or `Scorer` each. All meet the first in a
            paired test. By default, the default model and the baselines.
        split: `random`, `time`, `items` or `column:NAME`. By default `time`, if there are times.
        ratios: Train and test, or train, validation and test.
        test: The test rows, in place of a split. All of `reviews` is then for training.
        min_reviews: First cut to the users and items that keep so many rows.
        k: The list lengths to measure. By default 5, 10 and 20, or 1, 5 and 10 with `negatives`.
        negatives: Rank one test item of each user against so many others, and not against all.
        sample_users: With `negatives`, the most users to test.
        seed: For the split, the sample, and each model that has none of its own.
    """
    entrants = _checked(
        default_entrants(split) if models is None else models, negatives, sample_users
    )
    ks = list_lengths(k, negatives)
    if test is None:
        holdout = Holdout.of(
            splitting.split(
                reviews, split, ratios=ratios, min_reviews=min_reviews, seed=seed, **reading
            )
        )
    elif split or ratios:
        raise InputError("--test gives the test rows, so it does not go with --split or --ratios.")
    else:
        data = splitting.read(reviews, min_reviews, **reading)
        if not isinstance(test, Corpus):
            shared = {name: reading[name] for name in ("columns", "date_order") if name in reading}
            test = read_corpus(test, rating_scale=scale_of(data.corpus), **shared)
        train = data.subset(np.ones(len(data.row_items), bool), same_ids=False)
        holdout = Holdout(train, test.reviews, "by a test file")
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
    """As `evaluate`, on a split that is already made: `Holdout.of(split(reviews))`."""
    entrants, ks = _checked(models, negatives, sample_users), list_lengths(k, negatives)
    if holdout.among_test_items:
        for each in entrants:
            if isinstance(each, Entrant) and not model_class(each.model).scores_unreviewed_items:
                raise InputError(f"{each.model} cannot rank items that have no reviews.")
        if not any(isinstance(each, RandomOrder) for each in entrants):
            entrants.append(RandomOrder())
    sample = None if negatives is None else Sample(holdout, negatives, sample_users, seed)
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
        held_out = holdout.held_out if sample is None else sample.positives
        per_user, overall = list_metrics(lists, held_out, holdout, ks)
        results.append(Result(entrant.label, per_user | more, overall, lists, **facts))

    users = np.arange(len(holdout.known)) if sample is None else sample.users
    protocol = "every held-out item" if holdout.among_test_items else "every item"
    if sample is not None:
        protocol = f"one test item against {counted(negatives or 0, 'sampled negative')}"
        notes.append(
            f"Sampled: {len(users):,} of the test users. "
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


def default_entrants(split: str | None) -> list[Entrant]:
    if split == "items":
        return [Entrant(DEFAULT_MODEL)]
    # `popular` leans to what is trending, which a random split does not reward.
    all_time = Entrant("popular", {"half_life_days": 0}, "all-time")
    return [*map(Entrant, (DEFAULT_MODEL, "ease", "mf", "popular")), all_time]


def scale_of(corpus: Corpus) -> tuple[float, float] | None:
    """The rating scale that a corpus was read with, which its test file shares."""
    scale = corpus.report.get("rating_scale")
    return (scale[0], scale[1]) if scale and "rating" in corpus.report["columns"] else None


def _checked(models: Models, negatives: int | None, sample_users: int | None) -> list[AnyEntrant]:
    given = [models] if isinstance(models, str | AnyEntrant) else models
    entrants = [Entrant(each) if isinstance(each, str) else each for each in given]
    if not entrants:
        raise InputError("Give at least one model to evaluate.")
    [(label, count)] = Counter(each.label for each in entrants).most_common(1)
    if count > 1:
        raise InputError(f"{label!r} is given twice. Each entrant needs a label of its own.")
    if negatives is None:
        if sample_users is not None or any(isinstance(each, Scorer) for each in entrants):
            raise InputError("A sample of users, and a scorer of your own, need --negatives.")
    elif negatives < 1 or (sample_users is not None and sample_users < 1):
        raise InputError("--negatives and --sample-users must be at least 1.")
    elif any(isinstance(each, OutsideLists) for each in entrants):
        raise InputError("--lists holds no scores for sampled items. Leave out --negatives.")
    return entrants


def list_lengths(k: int | Sequence[int] | None, negatives: int | None) -> list[int]:
    if k is None:
        # A list that holds every sampled item cannot miss.
        k = DEFAULT_KS if negatives is None else [n for n in (1, 5, 10) if n <= negatives]
    ks = sorted({k} if isinstance(k, int) else set(k))
    if not ks or ks[0] < 1 or ks[-1] > LARGEST_K:
        raise InputError(f"Each k must be from 1 to {LARGEST_K:,}.")
    return ks
