"""What the reader understood, for a terminal."""

from collections.abc import Iterable
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from whyrec.data.messages import counted

_BAR_WIDTH = 24


def show_report(report: dict[str, Any], console: Console) -> None:
    """Print a corpus's `report`."""
    totals = [("reviews", "review"), ("orders", "order"), ("users", "user"), ("items", "item")]
    counts = (counted(report[key], noun) for key, noun in totals if report[key] or key != "orders")
    console.print(Text(" · ".join(counts), style="bold"))

    sections = {
        "Export": [Text(report["layout"])] if report["layout"] else [],
        "Columns": _columns(report),
        "Reviews": _coverage(report),
        "Ratings": _ratings(report),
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


def _columns(report: dict[str, Any]) -> list[Text]:
    lines = [
        Text.assemble(f"{role:<7}", ("← ", "dim"), _printable([header]))
        for role, header in report["columns"].items()
    ]
    if report["ignored_columns"]:
        lines.append(Text(f"not used: {_printable(report['ignored_columns'])}", style="dim"))
    return lines


def _coverage(report: dict[str, Any]) -> list[Text]:
    lines = [f"{report['with_text']:,} with text, {report['anonymous']:,} anonymous"]
    if report["period"]:
        lines.append("from {} to {}".format(*report["period"]))
    return [Text(line) for line in lines]


def _ratings(report: dict[str, Any]) -> list[Text]:
    most = max(report["stars"].values())
    if not most:
        return []
    lines = [
        Text.assemble(
            f"{star} ★ ",
            (("█" * round(_BAR_WIDTH * n / most)).ljust(_BAR_WIDTH), "green"),
            f" {n:,}",
        )
        for star, n in sorted(report["stars"].items(), reverse=True)
    ]
    if report["rating_scale"] != [1, 5]:
        lines.append(Text("given from {:g} to {:g}".format(*report["rating_scale"]), style="dim"))
    return lines


def _attributes(report: dict[str, Any]) -> list[Text]:
    lines = [Text(_printable(report["attributes"]))] if report["attributes"] else []
    by_reason: dict[str, list[str]] = {}
    for name, reason in report["attributes_left_out"].items():
        by_reason.setdefault(reason, []).append(name)
    for reason, names in by_reason.items():
        lines.append(Text(f"left out ({reason}): {_printable(names)}", style="dim"))
    if unlisted := report["items_not_in_items_file"]:
        lines.append(Text(f"{counted(unlisted, 'item')} not in the items file", style="yellow"))
    return lines


def _graph(report: dict[str, Any]) -> list[Text]:
    size = f"{counted(report['triples'], 'triple')}, {counted(report['relations'], 'relation')}"
    return [Text(size)] if report["triples"] else []


def _counts(counts: dict[str, int], style: str) -> list[Text]:
    width = len(f"{max(counts.values(), default=0):,}")
    return [Text(f"{n:>{width},}  {_printable([what])}", style=style) for what, n in counts.items()]
