"""`study`: fit each variant with several seeds on one split, and report them together."""

from collections.abc import Mapping, Sequence
from typing import Any

from whyrec import progress
from whyrec.data import Corpus, Source
from whyrec.data.messages import counted
from whyrec.errors import InputError
from whyrec.evaluation.entrants import Entrant, check_shared
from whyrec.evaluation.holdout import Holdout, make_holdout
from whyrec.evaluation.splitting import Reviews, Split
from whyrec.evaluation.studies import sagcn_figures
from whyrec.evaluation.studies.designs import ANATOMY, select_designs
from whyrec.evaluation.studies.fits import Fits
from whyrec.evaluation.studies.results import StudyResults, summary
from whyrec.models.training_data import TrainingData


def study(
    reviews: Reviews | Split = None,
    names: str | Sequence[str] = (),
    *,
    models: Sequence[str | Entrant] = (),
    settings: Mapping[str, object] | None = None,
    seeds: int = 3,
    split: str | None = None,
    ratios: Sequence[float] | None = None,
    test: Source | Corpus | None = None,
    min_reviews: int = 1,
    user: str | None = None,
    seed: int = 0,
    device: str = "cpu",
    **reading: Any,
) -> StudyResults:
    """Run the named studies, and one of your own `models`. A study that was stopped resumes.

    `settings` go to each model that has them, unless they are varied. `seed` makes the split, which
    is random by default, and is the first of the models' `seeds`. `user` is whose scores
    `sagcn-aspects` shows. The other arguments are as for `whyrec.evaluate`.
    """
    designs, shared = select_designs(names, models), dict(settings or {})
    variants = [each.sharing(shared) for design in designs.values() for each in design.variants]
    check_shared(shared, variants)
    if seeds < 1:
        raise InputError(f"--seeds must be at least 1, not {seeds}.")
    if test is None and not isinstance(reviews, Split):
        split = split or "random"
    for variant in variants:
        variant.check_split(reviews.method if isinstance(reviews, Split) else split)
    holdout = make_holdout(reviews, split, ratios, test, min_reviews, seed, reading)
    if user is not None and user not in holdout.train.user_ids:
        raise InputError(f"The user {user!r} has no training row.")

    own_mentions = isinstance(reviews, TrainingData | Split) or any(
        reading.get(source) is not None for source in ("mentions", "llm")
    )
    all_seeds = range(seed, seed + seeds)
    fits = Fits(holdout, shared, all_seeds, device, own_mentions=own_mentions)
    studies = {}
    with progress.task("Variants", len(variants)) as advance:
        for name, design in designs.items():
            if name == ANATOMY:
                sagcn = design.variants[0].sharing(shared)
                blocks, inside = sagcn_figures.examine(sagcn, holdout, all_seeds, user, device)
                studies[name] = summary(design, blocks) | {"inside": inside}
                advance(1)
                continue
            found = {}
            for variant in design.variants:
                found[variant.label] = fits.of(variant)
                advance(1)
            studies[name] = summary(design, found)
    fits.discard()
    return StudyResults(
        {
            "split": holdout.description,
            "seeds": list(all_seeds),
            "counts": holdout.counts,
            "notes": _notes(holdout, variants, fits.resumed),
            "studies": studies,
        }
    )


def _notes(holdout: Holdout, variants: Sequence[Entrant], resumed: int) -> list[str]:
    notes = holdout.notes()
    needs_mentions = any(variant.model in ("sagcn", "askat") for variant in variants)
    if needs_mentions and holdout.train.features.mentions.is_empty():
        notes.append("No training row has a mention, so sagcn is lightgcn here, and askat is kgat.")
    if resumed:
        notes.append(f"Resumed: {counted(resumed, 'fit')} came from a run that was stopped.")
    return notes
