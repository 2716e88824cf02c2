"""`aspects`."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

import whyrec
from whyrec.cli import cards
from whyrec.cli.options import Inputs, Json, TextOptions, with_groups
from whyrec.cli.terminal import print_json, say
from whyrec.errors import InputError

commands = Typer()


@commands.command()
@with_groups
def aspects(
    inputs: Inputs,
    text: TextOptions,
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="Also write them to a .toml file, to edit and pass to --aspects."
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Show the aspects of reviews or of a model folder, with terms, counts and examples."""
    from whyrec.explain.overview import describe_aspects
    from whyrec.recommender.fitting import prepare
    from whyrec.store.folder import POINTER
    from whyrec.text.aspects import format_aspects
    from whyrec.text.features import Features

    if out and out.suffix != ".toml":
        raise InputError(f"An aspects file ends in .toml, and {out} does not.")
    if (Path(inputs.reviews[0]) / POINTER).is_file():
        model = whyrec.load(inputs.reviews[0])
        standing = model.opinions.mentions_of(range(len(model.catalogue.ids)))
        features = Features(model.opinions.aspects, standing)
    else:
        features = prepare(inputs.read(), **text.arguments()).features
    if out:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(format_aspects(features.aspects), "utf-8")
        say(f"Wrote {out}.")
    described = describe_aspects(features)
    if as_json:
        print_json({"aspects": described})
    else:
        cards.show_aspects(described)
