"""`study`."""

from typing import Annotated

from typer import Option, Typer

from whyrec.cli.evaluation_options import (
    Html,
    SplitOptions,
    Table,
    Test,
    check_outputs,
    read_test_option,
    write_rows,
)
from whyrec.cli.options import (
    Device,
    Inputs,
    Json,
    Seed,
    Set,
    TextOptions,
    files_read,
    names,
    pairs,
    with_groups,
)
from whyrec.cli.terminal import deliver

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
    model: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A row of your own study. Or NAME:KEY=VALUE,KEY=VALUE."),
    ] = None,
    settings: Set = None,
    seeds: Annotated[int, Option(min=1, help="How many times to fit each variant.")] = 3,
    user: Annotated[
        str | None, Option(metavar="ID", help="Whose scores sagcn-aspects shows.")
    ] = None,
    test: Test = None,
    html: Html = None,
    table: Table = None,
    as_json: Json = False,
    seed: Seed = 0,
    device: Device = "cpu",
) -> None:
    """Compare your choice of models over several seeds, or run the papers' ablations."""
    from whyrec.evaluation import studies

    listed = names(",".join(chosen or [])) or ([] if model else ["sagcn-controls"])
    studies.select_designs(listed, model or [])  # refuses a wrong name before the reviews are read
    check_outputs(html, [table], [*files_read(inputs, text), test])
    corpus = splitting.read(inputs)
    findings = studies.study(
        corpus,
        listed,
        models=model or [],
        settings=dict(pairs(settings, "--set")),
        seeds=seeds,
        test=read_test_option(test, inputs, corpus),
        user=user,
        seed=seed,
        device=device,
        **splitting.arguments(),
        **text.arguments(),
    )
    deliver(findings, as_json=as_json, html=html)
    if table:
        write_rows(findings.table(), table)
