"""What the reader understood, for a terminal."""

from collections.abc import Iterable
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from whyrec.cli.terminal import say
from whyrec.data.messages import counted

_BAR_WIDTH = 24


def say_read(report: dict[str, Any]) -> None:
    """The few lines of a corpus's `report` that `fit` prints."""
    *first, last = _activity(report)
    sources = f"{', '.join(first)} and {last}" if first else last
    items, users = counted(report["items"], "item"), counted(report["users"], "user")
    say(f"Read {sources} of {items} by {users}.")
    if skipped := [f"{reason}: {count:,}" for reason, count in report["skipped"].items()]:
        say("; ".join(skipped), label="Left out", style="bold")
    if report["not_on_sale"]:
        say(counted(report["not_on_sale"], "item"), label="Not on sale", style="bold")
    if report["attributes"]:
        say(", ".join(report["attributes"]), label="Attributes used", style="bold")
    if hidden := report["hidden_attributes"]:
        say(
            f"{', '.join(hidden)}. To show one, add --show NAME.",
            label="Hidden from shoppers",
            style="bold",
        )


def _activity(report: dict[str, Any]) -> list[str]:
    nouns = {"purchase": "purchase", "cart": "cart event", "view": "view", "click": "click"}
    events = [counted(count, nouns[kind]) for kind, count in report["events"].items()]
    return [counted(report["reviews"], "review"), *events][
        0 if report["reviews"] or not events else 1 :
    ]


def show_report(report: dict[str, Any], console: Console) -> None:
    """Print a corpus's `report`."""
    counts = [
        *_activity(report),
        counted(report["users"], "user"),
        counted(report["items"], "item"),
    ]
    console.print(Text(" · ".join(counts), style="bold"))

    layouts = [*(file["layout"] for file in report["files"]), report["items_layout"]]
    sections = {
        "Export": [Text(name) for name in dict.fromkeys(layouts) if name],
        "Columns": _columns(report["files"]),
        "Period": [Text("from {} to {}".format(*report["period"]))] if report["period"] else [],
        "Reviews": _coverage(report),
        "Ratings": _ratings(report),
        "Events": _events(report),
        "Items": _items(report),
        "Attributes": _attributes(report),
        "Graph": _graph(report),
        "Skipped": _counts(report["skipped"], "yellow") or [Text("nothing", style="dim")],
        "Missing": _counts(report["missing"], ""),
    }
    grid = Table.grid(padding=(1, 2))
    grid.add_column(style="bold cyan", no_wrap=True)
    grid.add_column(overflow="fold")
    for heading, lines in sections.items():
        if lines:
            grid.add_row(heading, Text("\n").join(lines))
    console.print()
    console.print(grid)


def _printable(names: Iterable[str]) -> str:
    """Headers come from the user's file, so control characters are spelt out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in ", ".join(names))


def _columns(files: list[dict[str, Any]]) -> list[Text]:
    """Files that were read alike are shown once."""
    alike: dict[str, list[dict[str, Any]]] = {}
    for file in files:
        alike.setdefault(repr((file["columns"], file["rating_scale"])), []).append(file)
    lines = []
    for file, *others in alike.values():
        name = _printable([file["name"]]) + (f" and {len(others)} more" if others else "")
        lines.append(Text(f"{name}, as {file['read_as']}", style="bold"))
        for role, header in file["columns"].items():
            lines.append(Text.assemble(f"{role:<11}", ("← ", "dim"), _printable([header])))
        if file["rating_scale"] not in (None, [1, 5]):
            lines.append(Text("ratings given from {:g} to {:g}".format(*file["rating_scale"])))
        if file["ignored_columns"]:
            lines.append(Text(f"not used: {_printable(file['ignored_columns'])}", style="dim"))
    return lines


def _coverage(report: dict[str, Any]) -> list[Text]:
    line = f"{report['with_text']:,} with text, {report['anonymous']:,} anonymous"
    return [Text(line)] if report["reviews"] else []


def _events(report: dict[str, Any]) -> list[Text]:
    return [Text(f"{report['guest_events']:,} by guests")] if report["guest_events"] else []


def _items(report: dict[str, Any]) -> list[Text]:
    lines = [Text(counted(report["variants"], "variant"))] if report["variants"] else []
    if report["not_on_sale"]:
        lines.append(Text(f"{report['not_on_sale']:,} unpublished or out of stock"))
    if unlisted := report["items_not_in_items_file"]:
        lines.append(Text(f"{counted(unlisted, 'item')} not in the items file", style="yellow"))
    return lines


def _ratings(report: dict[str, Any]) -> list[Text]:
    most = max(report["stars"].values())
    if not most:
        return []
    return [
        Text.assemble(
            f"{star} ★ ",
            (("█" * round(_BAR_WIDTH * n / most)).ljust(_BAR_WIDTH), "green"),
            f" {n:,}",
        )
        for star, n in sorted(report["stars"].items(), reverse=True)
    ]


def _attributes(report: dict[str, Any]) -> list[Text]:
    hidden = report["hidden_attributes"]
    public = [name for name in report["attributes"] if name not in hidden]
    lines = [Text(_printable(public))] if public else []
    if hidden:
        lines.append(Text(f"hidden from shoppers, unless named with --show: {_printable(hidden)}"))
    by_reason: dict[str, list[str]] = {}
    for name, reason in report["attributes_left_out"].items():
        by_reason.setdefault(reason, []).append(name)
    for reason, names in by_reason.items():
        lines.append(Text(f"left out ({reason}): {_printable(names)}", style="dim"))
    return lines


def _graph(report: dict[str, Any]) -> list[Text]:
    size = f"{counted(report['triples'], 'triple')}, {counted(report['relations'], 'relation')}"
    return [Text(size)] if report["triples"] else []


def _counts(counts: dict[str, int], style: str) -> list[Text]:
    width = len(f"{max(counts.values(), default=0):,}")
    return [Text(f"{n:>{width},}  {_printable([what])}", style=style) for what, n in counts.items()]
