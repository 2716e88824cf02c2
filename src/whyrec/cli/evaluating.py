"""`evaluate`, `split` and `tune`."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option, Typer

from whyrec.cli.evaluation_options import (
    OUTPUT,
    Html,
    SplitOptions,
    Table,
    Test,
    check_outputs,
    numbers,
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
    keep_inputs,
    pairs,
    with_groups,
)
from whyrec.cli.terminal import console, deliver, print_json, say
from whyrec.errors import InputError
from whyrec.models import DEFAULT_MODEL, MODELS

if TYPE_CHECKING:
    from whyrec.evaluation import OutsideLists, Scorer

commands = Typer()

_SAMPLE = "Sampled negatives"
LLM = "llm"
# The SAGCN paper's sample, which also bounds the number of requests.
LLM_NEGATIVES, LLM_USERS = 9, 200


@commands.command()
@with_groups
def evaluate(
    inputs: Inputs,
    text: TextOptions,
    splitting: SplitOptions,
    model: Annotated[
        list[str] | None,
        Option(metavar="NAME", help=f"{', '.join(MODELS)} or {LLM}. Or NAME:KEY=VALUE,KEY=VALUE."),
    ] = None,
    task: Annotated[
        Literal["new", "again", "together"],
        Option(help="Predict new items, all later purchases, or the missing item of an order."),
    ] = "new",
    settings: Set = None,
    lists: Annotated[
        list[str] | None, Option(metavar="FILE", help="Another system's user, item and rank.")
    ] = None,
    k: Annotated[
        list[str] | None, Option("-k", "--k", metavar="N,N", help="List lengths, as in 5,10,20.")
    ] = None,
    test: Test = None,
    negatives: Annotated[
        int | None,
        Option(min=1, help="Rank one test item against so many.", rich_help_panel=_SAMPLE),
    ] = None,
    sample_users: Annotated[
        int | None, Option(min=1, help="The most users to test.", rich_help_panel=_SAMPLE)
    ] = None,
    html: Html = None,
    table: Table = None,
    per_user: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write each user's metrics.", rich_help_panel=OUTPUT),
    ] = None,
    as_json: Json = False,
    seed: Seed = 0,
    device: Device = "cpu",
) -> None:
    """Compare models on held-out reviews and orders."""
    from whyrec import evaluation
    from whyrec.evaluation.baselines import parse_entrant
    from whyrec.evaluation.comparing import default_entrants
    from whyrec.evaluation.entrants import check_shared

    reading, shared = text.arguments(), dict(pairs(settings, "--set"))
    ours = default_entrants(splitting.split, task)
    if model:
        ours = [parse_entrant(each) for each in model if each != LLM]
    check_shared(shared, [each for each in ours if isinstance(each, evaluation.Entrant)])
    entrants: list[Any] = [
        each.sharing(shared) if isinstance(each, evaluation.Entrant) else each for each in ours
    ]
    if model and LLM in model:
        entrants.insert(model.index(LLM), _llm_scorer(reading))
        negatives, sample_users = negatives or LLM_NEGATIVES, sample_users or LLM_USERS
    entrants += _outside_lists(lists or [])
    ks = numbers(",".join(k), int, "-k") if k else None
    check_outputs(html, [table, per_user], [*files_read(inputs, text), test, *(lists or ())])

    corpus = splitting.read(inputs)
    result = evaluation.evaluate(
        corpus,
        entrants,
        task=task,
        test=read_test_option(test, inputs, corpus),
        k=ks,
        negatives=negatives,
        sample_users=sample_users,
        seed=seed,
        device=device,
        **splitting.arguments(),
        **reading,
    )
    deliver(result, as_json=as_json, html=html)
    if table:
        write_rows(result.table(), table)
    if per_user:
        write_rows(result.per_user(), per_user)


@commands.command()
@with_groups
def split(
    inputs: Inputs,
    splitting: SplitOptions,
    out: Annotated[Path, Option(metavar="DIR", help="Where to write train and test.")],
    file_format: Annotated[Literal["parquet", "csv", "jsonl"], Option("--format")] = "parquet",
    seed: Seed = 0,
) -> None:
    """Write the split that evaluate makes, for another system to train on."""
    from whyrec import evaluation
    from whyrec.evaluation.splitting import PARTS, VALIDATION, all_rows

    files = [out / f"{name}.{file_format}" for name in PARTS]
    keep_inputs([*files, out], files_read(inputs))
    arguments = splitting.arguments()
    made = evaluation.split(splitting.read(inputs), arguments.pop("split"), seed=seed, **arguments)
    has_validation = not made.validation.is_empty()
    if files[VALIDATION].exists() and not has_validation:
        raise InputError(
            f"{files[VALIDATION]} is from another split, and would overlap with this one. "
            "Remove it, or choose another --out."
        )
    empty = [column.name for column in all_rows(made.data.corpus) if not column.count()]
    say(f"Split {made.description}.")
    for part, file in enumerate(files):
        if has_validation or part != VALIDATION:
            write_rows(made.rows(part).drop("review", *empty, strict=False), file)


@commands.command()
@with_groups
def tune(
    inputs: Inputs,
    text: TextOptions,
    splitting: SplitOptions,
    model: Annotated[str, Option(metavar="NAME", help=", ".join(MODELS))] = DEFAULT_MODEL,
    settings: Set = None,
    trials: Annotated[int, Option(min=1, help="How many settings to try.")] = 30,
    timeout: Annotated[
        float | None, Option(min=0, metavar="SECONDS", help="Start no trial after this.")
    ] = None,
    metric: Annotated[str, Option(metavar="NAME@K", help="What to maximise.")] = "ndcg@20",
    as_json: Json = False,
    seed: Seed = 0,
    device: Device = "cpu",
) -> None:
    """Search a model's settings on validation rows. Those given with --set stay fixed."""
    from whyrec import evaluation

    result = evaluation.tune(
        splitting.read(inputs),
        model,
        settings=dict(pairs(settings, "--set")),
        trials=trials,
        timeout=timeout,
        metric=metric,
        seed=seed,
        device=device,
        **splitting.arguments(),
        **text.arguments(),
    )
    if as_json:
        print_json(result.to_dict())
        return
    console().print(result)
    flags = [f"--set {shlex.quote(f'{n}={v}')}" for n, v in result.best.settings.items()]
    say(" ".join(["--model", result.model, *flags]), label="For fit or evaluate", style="bold")


def _outside_lists(files: Sequence[str]) -> list["OutsideLists"]:
    """Each is labelled with its file's name, or with its path if two names are alike."""
    from whyrec.evaluation import OutsideLists

    names = [Path(file).name for file in files]
    labels = names if len(set(names)) == len(names) else files
    return [OutsideLists(file, label) for file, label in zip(files, labels, strict=True)]


def _llm_scorer(reading: dict[str, Any]) -> "Scorer":
    from whyrec.evaluation.llm_ranker import llm_ranker

    if not reading.get("llm"):
        raise InputError(f"--model {LLM} needs --llm URL and --llm-model NAME.")
    return llm_ranker(reading["llm"])
