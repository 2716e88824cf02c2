"""Commands that ask a saved model for lists, explanations and profiles."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option, Typer

import whyrec
from whyrec.cli import cards
from whyrec.cli.aspects import Language, Since, Until
from whyrec.cli.options import Cluster, Folder, Json, OptionGroup, panel_option, with_groups
from whyrec.cli.terminal import print_json, print_warning, say
from whyrec.errors import InputError

if TYPE_CHECKING:
    from whyrec.explain.results import Recommendations

commands = Typer()

Count = Annotated[int, Option("-k", min=1, help="How many items.")]
Offset = Annotated[int, Option(min=0, help="How many items to skip, for a later page.")]
User = Annotated[str | None, Option(metavar="ID", help="A customer.")]
Items = Annotated[list[str], Argument(metavar="ITEM...", help="Ids of products or variants.")]
Liked = Annotated[list[str] | None, Option(metavar="ITEM", help="An item that they like.")]
Disliked = Annotated[list[str] | None, Option(metavar="ITEM", help="An item that they dislike.")]
ItemArgument = Annotated[str | None, Argument(metavar="ITEM", help="An item's id.")]
ItemOption = Annotated[str | None, Option("--item", metavar="ID", help="The same as ITEM.")]


@dataclass
class FilterOptions(OptionGroup):
    where: Annotated[
        list[str] | None, panel_option("Filters", "TEST", "As in brand=Boss or 'price<=20'.")
    ] = None
    only: Annotated[list[str] | None, panel_option("Filters", "ITEM", "Choose among these.")] = None
    exclude: Annotated[list[str] | None, panel_option("Filters", "ITEM", "Leave this out.")] = None

    def arguments(self) -> dict[str, Any]:
        return {"where": self.where, "only": self.only or None, "exclude": self.exclude or ()}

    def warn_of_unknown(self, model: "whyrec.Recommender", items: Sequence[str] = ()) -> None:
        """Warn of unknown ids. The library accepts them, but typed ones are usually mistakes."""
        for name, value in model.catalogue.offers.unknown_values(self.where or ()):
            print_warning(f"No item has {name} {value!r}.")
        if unknown := model.unknown_items([*items, *(self.only or ()), *(self.exclude or ())]):
            print_warning(f"There is no item {unknown[0]!r}, so it was passed over.")


@commands.command()
@with_groups
def recommend(
    folder: Folder,
    filters: FilterOptions,
    user: User = None,
    k: Count = 10,
    need: Annotated[
        str | None, Option(metavar="TEXT", help="What it is for, such as 'light, and not noisy'.")
    ] = None,
    liked: Liked = None,
    disliked: Disliked = None,
    cares_about: Annotated[
        list[str] | None, Option(metavar="NAME", help="An aspect, attribute or wish to favour.")
    ] = None,
    avoids: Annotated[
        list[str] | None, Option(metavar="NAME", help="The same, to steer away from.")
    ] = None,
    repeats: Annotated[
        Literal["exclude", "include", "only"], Option(help="What they have bought or reviewed.")
    ] = "exclude",
    offset: Offset = 0,
    diversity: Annotated[float, Option(min=0, max=1, help="How much to vary the list.")] = 0.0,
    all_users: Annotated[
        bool, Option("--all-users", help="Write every user's list to --output.")
    ] = False,
    output: Annotated[
        Path | None, Option(metavar="FILE", help="A .parquet, .csv or .jsonl file.")
    ] = None,
    explained: Annotated[
        bool, Option("--explain", help="With --all-users, add headlines and quotes.")
    ] = False,
    cluster: Cluster = None,
    language: Language = None,
    as_json: Json = False,
) -> None:
    """Recommend items to a user or a visitor, and say why."""
    if all_users or output or explained or cluster is not None:
        if not (all_users and output):
            raise InputError("To write every user's list, give both --all-users and --output FILE.")
        if any([user, need, liked, disliked, cares_about, avoids, diversity, offset, as_json]):
            raise InputError(
                "--all-users takes only --output, -k, --repeats, --explain, --language, --cluster "
                "and filters."
            )
        options = {"repeats": repeats, "explain": explained, "language": language}
        count = _write_everyones_lists(folder, output, k, options, filters, cluster)
        say(f"Wrote {count:,} recommendations to {output}.")
        return
    model = whyrec.load(folder)
    result = model.recommend(
        user,
        k,
        need=need,
        liked=liked or (),
        disliked=disliked or (),
        cares_about=cares_about or (),
        avoids=avoids or (),
        repeats=repeats,
        diversity=diversity,
        offset=offset,
        language=language,
        **filters.arguments(),
    )
    filters.warn_of_unknown(model)
    for wish in result.unmatched:
        print_warning(f"No review or description speaks of {wish!r}.")
    _show(f"For the need “{need}”" if need else cards.heading_for(result), result, as_json)


@commands.command()
@with_groups
def together(
    folder: Folder,
    items: Items,
    filters: FilterOptions,
    user: User = None,
    k: Count = 10,
    offset: Offset = 0,
    language: Language = None,
    as_json: Json = False,
) -> None:
    """List what completes a cart of these items."""
    model = whyrec.load(folder)
    result = model.together(
        items, k, user=user, offset=offset, language=language, **filters.arguments()
    )
    filters.warn_of_unknown(model, items)
    _show("To go with the cart", result, as_json)


@commands.command()
@with_groups
def rerank(
    folder: Folder,
    items: Items,
    filters: FilterOptions,
    user: User = None,
    language: Language = None,
    as_json: Json = False,
) -> None:
    """Put your own list of items in the best order for a customer."""
    model = whyrec.load(folder)
    result = model.rerank(user, items, language=language, **filters.arguments())
    filters.warn_of_unknown(model)
    _show(cards.heading_for(result), result, as_json)


@commands.command()
@with_groups
def similar(
    folder: Folder,
    filters: FilterOptions,
    item: ItemArgument = None,
    named: ItemOption = None,
    k: Count = 10,
    offset: Offset = 0,
    language: Language = None,
    as_json: Json = False,
) -> None:
    """List the items that are most like one item."""
    model, item = whyrec.load(folder), _one_item(item, named)
    result = model.similar(item, k, offset=offset, language=language, **filters.arguments())
    filters.warn_of_unknown(model)
    _show(f"Like {model.catalogue.name(model.catalogue.place(item))}", result, as_json)


@commands.command()
def explain(
    folder: Folder,
    item: ItemArgument = None,
    named: ItemOption = None,
    user: User = None,
    liked: Liked = None,
    disliked: Disliked = None,
    language: Language = None,
    as_json: Json = False,
) -> None:
    """Explain any item's score for any user."""
    result = whyrec.load(folder).explain(
        user, _one_item(item, named), liked=liked or (), disliked=disliked or (), language=language
    )
    if as_json:
        print_json(result.to_dict())
    else:
        cards.show_recommendation(result)


@commands.command()
def item(
    folder: Folder,
    item: ItemArgument = None,
    named: ItemOption = None,
    sentences: Annotated[int, Option(min=0, help="The length of the summary.")] = 3,
    since: Since = None,
    until: Until = None,
    language: Language = None,
    as_json: Json = False,
) -> None:
    """Show an item's points, aspects and summary."""
    profile = whyrec.load(folder).item(
        _one_item(item, named), sentences=sentences, since=since, until=until, language=language
    )
    if as_json:
        print_json(profile.to_dict())
    else:
        cards.show_item(profile)


def _show(heading: str, result: "Recommendations", as_json: bool) -> None:
    if as_json:
        print_json(result.to_dict())
    else:
        cards.show_list(heading, result)


def _write_everyones_lists(
    folder: Path,
    output: Path,
    k: int,
    options: dict[str, Any],
    filters: FilterOptions,
    cluster: str | None,
) -> int:
    if cluster is not None:
        from whyrec.cluster import recommend_all

        return recommend_all(cluster, folder, output, k, **options, **filters.arguments())
    from whyrec.data import check_output, write_table
    from whyrec.query.mailing import quotes_as_json

    check_output(output)
    model = whyrec.load(folder)
    lists = model.recommend_all(k, **options, **filters.arguments())
    filters.warn_of_unknown(model)
    write_table(quotes_as_json(lists) if output.suffix.lower() == ".csv" else lists, output)
    return len(lists)


def _one_item(argument: str | None, option: str | None) -> str:
    given = [item for item in (argument, option) if item is not None]
    if len(given) != 1:
        raise InputError("Give one item's id, after the folder or with --item.")
    return given[0]
