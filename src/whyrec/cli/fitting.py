"""`fit`."""

import time
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

import whyrec
from whyrec.cli.options import Device, Inputs, Seed, Set, TextOptions, pairs, with_groups
from whyrec.cli.terminal import say
from whyrec.models import DEFAULT_MODEL, MODELS, model_class

commands = Typer()

_KEPT = {
    "review": "posted reviews",
    "event": "posted events",
    "deletion": "deleted reviews",
    "erasure": "erased customers",
    "item": "changes to items",
}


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
    force: Annotated[
        bool, Option("--force", help="Replace the folder's model even by a far smaller export.")
    ] = False,
) -> None:
    """Fit a model on reviews, orders or both, and save it."""
    from whyrec.cli.inspect import say_read
    from whyrec.store.folder import check_writable

    started = time.monotonic()
    check_writable(out)
    given = dict(pairs(settings, "--set"))
    # A mistyped setting is refused before any file is read.
    asked = model_class(model).settings_class.parse(given)
    corpus = inputs.read()
    say_read(corpus.report)
    fitted = whyrec.fit(
        corpus,
        model=model,
        settings=given,
        seed=seed,
        device=device,
        out=out,
        force=force,
        **text.arguments(),
    )
    counts = fitted.live.journal.counts()
    if kept := [f"{_KEPT[kind]}: {count:,}" for kind, count in counts.items() if kind in _KEPT]:
        say(f"Kept from the folder, {', '.join(kept)}.")
    used = fitted.model.settings
    if chosen := [f"{name}={value}" for name, value in used if value != getattr(asked, name)]:
        say(", ".join(chosen), label="Settings chosen", style="bold")
    for finding in fitted.model.findings():
        say(finding)
    if fitted.aspects:
        say(", ".join(fitted.aspects), label="Aspects", style="bold")
    say(
        f"Saved {model} in {out} after {time.monotonic() - started:.0f} s. "
        f"Next: whyrec recommend {out} --user ID"
    )
