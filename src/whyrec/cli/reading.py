"""`inspect` and `extract`: what whyrec makes of a file."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

import whyrec
from whyrec.cli.options import (
    Cluster,
    Inputs,
    Json,
    TextOptions,
    files_read,
    keep_inputs,
    pairs,
    with_groups,
)
from whyrec.cli.terminal import console, print_json, say
from whyrec.errors import InputError

commands = Typer()


@commands.command()
@with_groups
def inspect(inputs: Inputs, as_json: Json = False) -> None:
    """Say what was understood from a shop's files."""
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
    cluster: Cluster = None,
) -> None:
    """Write the mentions table: each aspect in each review, with its sentiment and sentence."""
    from whyrec.data import check_output, write_table

    arguments = text.arguments()
    if cluster is None:
        check_output(out)
        keep_inputs([out], files_read(inputs, text))
        if text.mentions is None and text.llm is None:
            from whyrec.text.streaming import write_mentions

            count = write_mentions(inputs.read().reviews, text.aspects, check_output(out))
        else:
            mentions = whyrec.extract(inputs.read(), **arguments)
            write_table(mentions, out)
            count = len(mentions)
    else:
        from whyrec.cluster import extract

        given = {name for name, value in (vars(inputs) | arguments).items() if value is not None}
        if local := given - {"reviews", "column", "date_order", "aspects"}:
            raise InputError(f"--{min(local).replace('_', '-')} does not go with --cluster.")
        if not inputs.reviews:
            raise InputError("Give the Parquet files of reviews to read.")
        count = extract(
            cluster,
            inputs.reviews,
            out,
            aspects=text.aspects,
            columns=dict(pairs(inputs.column, "--column")),
            date_order=inputs.date_order,
        )
    say(f"Wrote {count:,} mentions to {out}.")
