"""`evaluate`, `split` and `tune`."""

import shlex
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option, Typer

from whyrec.cli.options import (
    Device,
    Inputs,
    Json,
    OptionGroup,
    Seed,
    Set,
    TextOptions,
    names,
    pairs,
    with_groups,
)
from whyrec.cli.terminal import console, deliver, print_json, say
from whyrec.errors import InputError, WhyrecWarning
from whyrec.models import DEFAULT_MODEL, MODELS, model_class

if TYPE_CHECKING:
    from whyrec.data import Corpus
    from whyrec.evaluation import Entrant, Scorer

commands = Typer()

_SPLIT, _SAMPLE, _OUTPUT = "Split", "Sampled negatives", "Output"
LLM = "llm"
# The SAGCN paper's sample, which also bounds the number of requests.
LLM_NEGATIVES, LLM_USERS = 9, 200


@dataclass
class SplitOptions(OptionGroup):
    split: Annotated[
        str | None,
        Option(
            metavar="HOW",
            help="random, time, items or column:NAME. By default time, if there are times.",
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
        ratios = None if self.ratios is None else _numbers(self.ratios, float, "--ratios")
        return {"split": self.split, "ratios": ratios, "min_reviews": self.min_reviews}

    def read(self, inputs: Inputs) -> "Corpus":
        """The inputs, with any column that the split needs."""
        from whyrec.evaluation.splitting import check_ratios, columns_for

        check_ratios(self.split, self.arguments()["ratios"])
        return inputs.read(keep=columns_for(self.split))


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
    settings: Set = None,
    lists: Annotated[
        list[str] | None, Option(metavar="FILE", help="Another system's user, item and rank.")
    ] = None,
    k: Annotated[
        list[str] | None, Option("-k", "--k", metavar="N,N", help="List lengths, as in 5,10,20.")
    ] = None,
    test: Annotated[
        str | None,
        Option(metavar="FILE", help="Test rows, in place of a split.", rich_help_panel=_SPLIT),
    ] = None,
    negatives: Annotated[
        int | None,
        Option(min=1, help="Rank one test item against so many.", rich_help_panel=_SAMPLE),
    ] = None,
    sample_users: Annotated[
        int | None, Option(min=1, help="The most users to test.", rich_help_panel=_SAMPLE)
    ] = None,
    html: Annotated[
        Path | None, Option(metavar="FILE", help="Write a report.", rich_help_panel=_OUTPUT)
    ] = None,
    per_user: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write each user's metrics.", rich_help_panel=_OUTPUT),
    ] = None,
    as_json: Json = False,
    seed: Seed = 0,
    device: Device = "cpu",
) -> None:
    """Compare models on held-out reviews."""
    from whyrec import evaluation
    from whyrec.data import check_output, write_table
    from whyrec.evaluation.comparing import default_entrants, scale_of

    reading = text.arguments()
    named = [_named(each) for each in model or () if each != LLM]
    entrants: list[Any] = _with_settings(
        named if model else default_entrants(splitting.split), dict(pairs(settings, "--set"))
    )
    if model and LLM in model:
        entrants.insert(model.index(LLM), _llm_scorer(reading))
        negatives, sample_users = negatives or LLM_NEGATIVES, sample_users or LLM_USERS
    files = {Path(file).name: file for file in lists or ()}
    if len(files) < len(lists or ()):
        files = {file: file for file in lists or ()}
    entrants += [evaluation.OutsideLists(file, label) for label, file in files.items()]
    ks = _numbers(",".join(k), int, "-k") if k else None
    keep_inputs([html, per_user], [*inputs.reviews, inputs.items, test, *(lists or ())])
    if per_user:
        check_output(per_user)
    if html and html.is_dir():
        raise InputError(f"Cannot write {html}: it is a folder.")

    corpus = splitting.read(inputs)
    test_inputs = test and Inputs(
        [test], column=inputs.column, date_order=inputs.date_order, rating_scale=scale_of(corpus)
    )
    result = evaluation.evaluate(
        corpus,
        entrants,
        test=test_inputs.read() if test_inputs else None,
        k=ks,
        negatives=negatives,
        sample_users=sample_users,
        seed=seed,
        device=device,
        **splitting.arguments(),
        **reading,
    )
    deliver(result, as_json=as_json, html=html)
    if per_user:
        write_table(result.per_user(), per_user)
        say(f"Wrote each user's metrics to {per_user}.")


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
    from whyrec.data import write_table
    from whyrec.evaluation.splitting import PARTS, VALIDATION

    files = [out / f"{name}.{file_format}" for name in PARTS]
    keep_inputs([*files, out], inputs.reviews)
    arguments = splitting.arguments()
    made = evaluation.split(splitting.read(inputs), arguments.pop("split"), seed=seed, **arguments)
    empty = [column.name for column in made.data.corpus.reviews if not column.count()]
    say(f"Split {made.description}.")
    for part, file in enumerate(files):
        rows = made.rows(part).drop("review", *empty, strict=False)
        if len(rows) or part != VALIDATION:
            write_table(rows, file)
            say(f"Wrote {len(rows):,} rows to {file}.")
        elif file.exists():
            warnings.warn(f"{file} is left from another split.", WhyrecWarning, stacklevel=1)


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
    say(" ".join(["--model", model, *flags]), label="For fit or evaluate", style="bold")


def _named(given: str) -> "Entrant":
    from whyrec.evaluation import Entrant

    name, _, settings = given.partition(":")
    return Entrant(name, dict(pairs(names(settings), "--model NAME:")), given)


def _with_settings(entrants: Sequence["Entrant"], shared: dict[str, str]) -> list["Entrant"]:
    """Each model takes those of the `shared` settings that it has."""
    fields = [model_class(each.model).settings_class.model_fields for each in entrants]
    for name in shared:
        if not any(name in each for each in fields):
            known = ", ".join(dict.fromkeys(field for each in fields for field in each))
            raise InputError(f"No model here has the setting {name!r}. They have: {known}.")
    return [
        replace(each, settings={n: v for n, v in shared.items() if n in has} | dict(each.settings))
        for each, has in zip(entrants, fields, strict=True)
    ]


def _llm_scorer(reading: dict[str, Any]) -> "Scorer":
    from whyrec.evaluation.llm_ranker import llm_ranker

    if not reading.get("llm"):
        raise InputError(f"--model {LLM} needs --llm URL and --llm-model NAME.")
    return llm_ranker(reading["llm"])


def _numbers(given: str, kind: type[int] | type[float], flag: str) -> list[Any]:
    try:
        return [kind(part) for part in given.replace("/", ",").split(",")]
    except ValueError:
        raise InputError(f"{flag} takes numbers with commas between, not {given!r}.") from None


def keep_inputs(outputs: Sequence[Path | None], inputs: Sequence[str | None]) -> None:
    """Refuse to write over a file that is being read."""
    read = {Path(name).resolve() for name in inputs if name}
    for output in outputs:
        if output and output.resolve() in read:
            raise InputError(f"{output} is an input. Write somewhere else.")
