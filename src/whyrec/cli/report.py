"""`report`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from whyrec.cli.options import Folder, Json
from whyrec.cli.terminal import console, inert, print_json

if TYPE_CHECKING:
    from rich.table import Table

    from whyrec.experiments.intervals import Interval
    from whyrec.experiments.results import ExperimentReport

commands = Typer()


@commands.command()
def report(
    folder: Folder,
    experiment: Annotated[
        str | None, Option(metavar="NAME", help="An earlier experiment, in place of the latest.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show the clicks and orders that followed served lists, for each arm and slot."""
    from whyrec.experiments.report import report

    found = report(folder, experiment)
    if as_json:
        print_json(found.to_dict())
        return
    show = console().print
    if found.rows:
        show(inert(f"Experiment: {found.experiment or 'none'}"), style="bold")
        show(f"From {found.since} to {found.until}")
        show(_counts(found))
        show(_rates(found))
    show(found.summary)
    if len(found.experiments) > 1:
        show(inert(f"On record, for --experiment: {', '.join(map(repr, found.experiments))}."))


def _counts(found: "ExperimentReport") -> "Table":
    table = _table("Customers", "Lists", "Shown", "Clicks", "Orders", "After a click")
    for row in found.rows:
        counts = row.customers, row.lists, row.impressions, row.clicks
        cells = [f"{count:,}" for count in (*counts, row.orders, row.orders_after_click)]
        table.add_row(row.slot, row.arm, *(["", *cells[1:4]] if row.arm == "visitors" else cells))
    return table


def _rates(found: "ExperimentReport") -> "Table":
    table = _table("Clicked lists per 100 shown", "Orders per 100 customers")
    table.caption = "In brackets are 95% intervals over customers."
    differences: dict[tuple[str, str], Interval | None] = {
        (each.slot, each.measure): each.difference for each in found.comparisons
    }
    for row in found.rows:
        if row.arm != "visitors":
            table.add_row(row.slot, row.arm, _cell(row.click_rate), _cell(row.orders_per_customer))
        if row.arm == "other":
            measures = "click_rate", "orders_per_customer"
            cells = [_cell(differences[row.slot, measure], "+") for measure in measures]
            table.add_row(row.slot, "main - other", *cells, style="bold")
    return table


def _table(*headings: str) -> "Table":
    from rich import box
    from rich.table import Column, Table

    figures = [Column(heading, justify="right") for heading in headings]
    return Table("Slot", "Arm", *figures, box=box.SIMPLE_HEAD, collapse_padding=True)


def _cell(interval: "Interval | None", sign: str = "") -> str:
    if interval is None:
        return "too early"
    value, low, high = (f"{100 * each:{sign}.1f}" for each in interval.to_dict().values())
    return f"{value} ({low} to {high})"
