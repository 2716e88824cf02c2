"""`study`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from whyrec.cli.evaluating import SplitOptions, keep_inputs
from whyrec.cli.options import (
    Device,
    Inputs,
    Json,
    Seed,
    Set,
    TextOptions,
    names,
    pairs,
    with_groups,
)
from whyrec.cli.terminal import deliver
from whyrec.errors import InputError

commands = Typer()

_STUDIES = (
    "sagcn or askat for all of theirs. Or sagcn-controls, -topics, -edges, -layers, -dimensions, "
    "-graphs, -aspects; askat-kgat, -parts, -layers, -aggregators, -alpha."
)


@commands.command()
@with_groups
def study(
    inputs: Inputs,
    text: TextOptions,
    splitting: SplitOptions,
    chosen: Annotated[
        list[str] | None,
        Option("--study", metavar="NAME", help=_STUDIES, show_default="sagcn-controls"),
    ] = None,
    settings: Set = None,
    seeds: Annotated[int, Option(min=1, help="How many times to fit each variant.")] = 3,
    user: Annotated[
        str | None, Option(metavar="ID", help="Whose scores sagcn-aspects shows.")
    ] = None,
    html: Annotated[Path | None, Option(metavar="FILE", help="Write a page with plots.")] = None,
    as_json: Json = False,
    seed: Seed = 0,
    device: Device = "cpu",
) -> None:
    """Run the SAGCN and ASKAT papers' ablations. Here, the split is random by default."""
    from whyrec.evaluation import studies

    designs = list(studies.chosen(names(",".join(chosen or ["sagcn-controls"])) or []))
    keep_inputs([html], [*inputs.reviews, inputs.items, inputs.graph, text.mentions])
    if html and html.is_dir():
        raise InputError(f"Cannot write {html}: it is a folder.")
    findings = studies.study(
        splitting.read(inputs),
        designs,
        settings=dict(pairs(settings, "--set")),
        seeds=seeds,
        user=user,
        seed=seed,
        device=device,
        **replace(splitting, split=splitting.split or "random").arguments(),
        **text.arguments(),
    )
    deliver(findings, as_json=as_json, html=html)
