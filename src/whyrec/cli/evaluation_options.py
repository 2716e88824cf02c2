"""Options that `evaluate`, `split`, `tune` and `study` share."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from whyrec.cli.options import Inputs, OptionGroup, keep_inputs, pairs
from whyrec.cli.terminal import say
from whyrec.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from whyrec.data import Corpus

_SPLIT, OUTPUT = "Split", "Output"

Test = Annotated[
    str | None,
    Option(metavar="FILE", help="Test rows, in place of a split.", rich_help_panel=_SPLIT),
]
Html = Annotated[
    Path | None, Option(metavar="FILE", help="Write a page with plots.", rich_help_panel=OUTPUT)
]
Table = Annotated[
    Path | None,
    Option(metavar="FILE", help="Write a row of figures for each model.", rich_help_panel=OUTPUT),
]


@dataclass
class SplitOptions(OptionGroup):
    split: Annotated[
        str | None,
        Option(
            metavar="HOW",
            help="random, time, leave-one-out, items or column:NAME. "
            "By default time, if there are times, but random in a study.",
            rich_help_panel=_SPLIT,
        ),
    ] = None
    ratios: Annotated[
        str | None,
        Option(metavar="A,B", help="As in 80,20 or 60,20,20.", rich_help_panel=_SPLIT),
    ] = None
    min_reviews: Annotated[
        int,
        Option(min=1, help="Keep users and items with so many rows.", rich_help_panel=_SPLIT),
    ] = 1

    def arguments(self) -> dict[str, Any]:
        """For `evaluate` and its like."""
        ratios = None if self.ratios is None else numbers(self.ratios, float, "--ratios")
        return {"split": self.split, "ratios": ratios, "min_reviews": self.min_reviews}

    def read(self, inputs: Inputs) -> "Corpus":
        """The inputs, with any column that the split needs."""
        from whyrec.evaluation.splitting import check_ratios, columns_for

        check_ratios(self.split, self.arguments()["ratios"])
        return inputs.read(keep=columns_for(self.split))


def read_test_option(test: str | None, inputs: Inputs, train: "Corpus") -> "Corpus | None":
    from whyrec.evaluation import splitting

    if test is None:
        return None
    return splitting.read_test(
        test, train, dict(pairs(inputs.column, "--column")), inputs.date_order
    )


def numbers(given: str, kind: type[int] | type[float], flag: str) -> list[Any]:
    try:
        return [kind(part) for part in re.split("[,/:]", given)]
    except ValueError:
        raise InputError(f"{flag} takes numbers with commas between, not {given!r}.") from None


def check_outputs(
    html: Path | None, tables: Sequence[Path | None], inputs: Sequence[str | None]
) -> None:
    """Refuse, before the long work, what could not be written after it."""
    from whyrec.data import check_output

    keep_inputs([html, *tables], inputs)
    if html and html.is_dir():
        raise InputError(f"Cannot write {html}: it is a folder.")
    for table in filter(None, tables):
        check_output(table)


def write_rows(rows: "pl.DataFrame", file: Path) -> None:
    from whyrec.data import write_table

    write_table(rows, file)
    say(f"Wrote {len(rows):,} rows to {file}.")
