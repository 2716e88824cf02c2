"""`inspect`, `extract` and `aspects`: what whyrec makes of a file."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from whyrec.cli.options import Inputs, Json, TextOptions, with_groups
from whyrec.cli.terminal import console, print_json, say

commands = Typer()


@commands.command()
@with_groups
def inspect(inputs: Inputs, as_json: Json = False) -> None:
    """Say what was understood from a file of reviews."""
    from whyrec.cli.inspect import show_report

    report = inputs.read().report
    if as_json:
        print_json(report)
    else:
        show_report(report, console())


@commands.command()
@with_groups
def extract(
    inputs: Inputs,
    text: TextOptions,
    out: Annotated[Path, Option(metavar="FILE", help="A .parquet, .csv or .jsonl file.")],
) -> None:
    """Write the mentions table: each aspect in each review, with its sentiment and sentence."""
    import whyrec
    from whyrec.data import check_output, write_table

    check_output(out)
    mentions = whyrec.extract(inputs.read(), **text.arguments())
    write_table(mentions, out)
    say(f"Wrote {len(mentions):,} mentions to {out}.")
