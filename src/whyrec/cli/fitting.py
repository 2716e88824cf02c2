"""`fit`."""

import time
from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from whyrec.cli.options import Device, Inputs, Seed, Set, TextOptions, pairs, with_groups
from whyrec.cli.terminal import say
from whyrec.models import DEFAULT_MODEL, MODELS

commands = Typer()


@commands.command()
@with_groups
def fit(
    inputs: Inputs,
    text: TextOptions,
    out: Annotated[Path, Option(metavar="DIR", help="The model folder to write.")],
    model: Annotated[str, Option(metavar="NAME", help=", ".join(MODELS))] = DEFAULT_MODEL,
    settings: Set = None,
    seed: Seed = 0,
    device: Device = "cpu",
) -> None:
    """Fit a model on reviews, and save it."""
    import whyrec
    from whyrec.store.folder import check_writable

    started = time.monotonic()
    check_writable(out)
    corpus = inputs.read()
    report = corpus.report
    say(
        f"Read {report['reviews']:,} reviews of {report['items']:,} items "
        f"by {report['users']:,} users."
    )
    if corpus.attributes:
        say(", ".join(corpus.attributes), label="Attributes used", style="bold")
    fitted = whyrec.fit(
        corpus,
        model=model,
        settings=dict(pairs(settings, "--set")),
        seed=seed,
        device=device,
        out=out,
        **text.arguments(),
    )
    kinds = Counter(change.kind for change in fitted.journal.since())
    if kinds["review"] or kinds["deletion"]:
        say(f"Kept from the folder, posts: {kinds['review']:,}, deletions: {kinds['deletion']:,}.")
    asked = fitted.model.settings.parse(fitted.snapshot.recipe.settings)
    if chosen := [
        f"{n}={value}" for n, value in fitted.model.settings if value != getattr(asked, n)
    ]:
        say(", ".join(chosen), label="Settings chosen", style="bold")
    if fitted.aspects:
        say(", ".join(fitted.aspects), label="Aspects", style="bold")
    say(
        f"Saved {model} in {out} after {time.monotonic() - started:.0f} s. "
        f"Next: whyrec recommend {out} --user ID"
    )
