"""A report is a list of blocks, which can be shown as one HTML page or in a terminal."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from whyrec.evaluation.plots import Plot

if TYPE_CHECKING:
    from rich.console import RenderableType


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Table:
    """The first column holds names, and the rest hold figures."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]


Block = Heading | Table | Plot | str
"""A string is a paragraph."""


def to_html(title: str, blocks: Sequence[Block]) -> str:
    """A page that needs no other file and runs no script."""
    from jinja2 import Environment

    source = Path(__file__).with_name("page.html").read_text("utf-8")
    template = Environment(autoescape=True, trim_blocks=True).from_string(source)
    return template.render(title=title, blocks=[(type(b).__name__, b) for b in blocks])


def for_terminal(blocks: Sequence[Block]) -> "RenderableType":
    """All but the plots."""
    from rich import box, table
    from rich.console import Group
    from rich.text import Text

    def plain(text: str, style: str = "") -> Text:
        return Text("".join(c if c.isprintable() else " " for c in text), style)

    shown: list[RenderableType] = []
    for block in blocks:
        if isinstance(block, Heading):
            shown += ["", plain(block.text, "bold cyan")]
        elif isinstance(block, str):
            shown.append(plain(block, "dim"))
        elif isinstance(block, Table):
            grid = table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
            for place, name in enumerate(block.header):
                grid.add_column(plain(name), justify="right" if place else "left", overflow="fold")
            for row in block.rows:
                grid.add_row(*map(plain, row))
            shown.append(grid)
    return Group(*shown)


def to_text(renderable: "RenderableType") -> str:
    from rich.console import Console

    console = Console(width=100, color_system=None, force_jupyter=False)
    with console.capture() as captured:
        console.print(renderable)
    return captured.get()
