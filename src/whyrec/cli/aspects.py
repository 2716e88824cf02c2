"""`aspects` and `quotes`: what the reviews say."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

import whyrec
from whyrec.cli import cards
from whyrec.cli.options import Folder, Inputs, Json, TextOptions, with_groups
from whyrec.cli.terminal import print_json, say
from whyrec.errors import InputError

commands = Typer()

Since = Annotated[str | None, Option(metavar="DATE", help="Only reviews from this day on.")]
Until = Annotated[str | None, Option(metavar="DATE", help="Only reviews up to this day.")]
Language = Annotated[
    str | None, Option(metavar="CODE", help="The reader's: en, de, es, fr, nl or pt.")
]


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
    from whyrec.explain.moderation import Moderator
    from whyrec.explain.overview import describe_aspects, with_reviews
    from whyrec.recommender.fitting import prepare
    from whyrec.store.folder import POINTER
    from whyrec.text.aspects import format_aspects

    if out and out.suffix != ".toml":
        raise InputError(f"An aspects file ends in .toml, and {out} does not.")
    if inputs.reviews and (Path(inputs.reviews[0]) / POINTER).is_file():
        model = whyrec.load(inputs.reviews[0])
        found, moderator = model.opinions.aspects, model.opinions.moderator
        mentions = model.live.mentions_of(model.catalogue.ids)
    else:
        data = prepare(inputs.read(), **text.arguments())
        found, moderator = data.features.aspects, Moderator()
        mentions = with_reviews(data.features.mentions, data.corpus.reviews)
    if out:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(format_aspects(found), "utf-8")
        say(f"Wrote {out}.")
    described = describe_aspects([aspect.name for aspect in found], mentions, moderator)
    if as_json:
        print_json({"aspects": described})
    else:
        cards.show_aspects(described)


@commands.command()
def quotes(
    folder: Folder,
    item: Annotated[str | None, Argument(help="An item's id. Without it, the whole shop.")] = None,
    aspect: Annotated[str | None, Option(metavar="NAME", help="An aspect or a feature.")] = None,
    point: Annotated[str | None, Option(metavar="KEY", help="A point's key or label.")] = None,
    sentiment: Annotated[
        Literal["praise", "complaints", "1", "-1"] | None, Option(help="One side only.")
    ] = None,
    k: Annotated[int, Option("-k", min=1, help="How many sentences.")] = 20,
    offset: Annotated[int, Option(min=0, help="How many to skip, for a later page.")] = 0,
    since: Since = None,
    until: Until = None,
    language: Language = None,
    as_json: Json = False,
) -> None:
    """Read every sentence behind a count of praise or complaints."""
    page = whyrec.load(folder).quotes(
        item,
        aspect=aspect,
        point=point,
        sentiment=None if sentiment is None else 1 if sentiment in ("praise", "1") else -1,
        k=k,
        offset=offset,
        since=since,
        until=until,
        language=language,
    )
    if as_json:
        print_json(page.to_dict())
    else:
        cards.show_quotes(page)
