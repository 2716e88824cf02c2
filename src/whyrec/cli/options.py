"""Options that several commands share."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from whyrec.cli.terminal import say
from whyrec.errors import InputError
from whyrec.text.llm import Llm

if TYPE_CHECKING:
    from whyrec.data import Corpus


def panel_option(panel: str, metavar: str | None, text: str, *flags: str) -> Any:
    return Option(*flags, metavar=metavar, help=text, rich_help_panel=panel)


_input_option = partial(panel_option, "Input")
_text_option = partial(panel_option, "Reading the text")
_llm_option = partial(panel_option, "Reading with an LLM")

Folder = Annotated[Path, Argument(metavar="DIR", help="A model folder, made by whyrec fit.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
Device = Annotated[str, Option(help="Where graph models train: cpu or cuda.")]
Cluster = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Run on this Dask scheduler, and write a folder of Parquet."),
]
Set = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="A model setting.")]


@dataclass
class OptionGroup:
    """A dataclass whose fields are options. `with_groups` spreads it into a command."""


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take `OptionGroup` parameters, which Typer has no notion of."""
    parameters = inspect.signature(command).parameters
    groups = {
        name: p.annotation
        for name, p in parameters.items()
        if inspect.isclass(p.annotation) and issubclass(p.annotation, OptionGroup)
    }

    @wraps(command)
    def run(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{field.name: given.pop(field.name) for field in fields(group)})
        command(**given)

    spread = [p for name, p in parameters.items() if name not in groups]
    spread += [p for group in groups.values() for p in inspect.signature(group).parameters.values()]
    run.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in spread])  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in spread}
    return run


def pairs(given: Sequence[str] | None, flag: str) -> list[tuple[str, str]]:
    found = []
    for text in given or ():
        if "=" not in text:
            raise InputError(f"{flag} takes NAME=VALUE, not {text!r}.")
        name, _, value = text.partition("=")
        found.append((name.strip(), value))
    return found


def names(given: str | None) -> list[str] | None:
    return None if given is None else [name.strip() for name in given.split(",") if name.strip()]


@dataclass
class Inputs(OptionGroup):
    reviews: Annotated[
        list[str] | None, Argument(metavar="REVIEWS", help="Files, a folder, a glob or a database.")
    ] = None
    items: Annotated[str | None, _input_option("FILE", "The catalogue of products.")] = None
    graph: Annotated[str | None, _input_option("FILE", "Triples: head, relation, tail.")] = None
    entity_names: Annotated[str | None, _input_option("FILE", "Names for the graph's nodes.")] = (
        None
    )
    interactions: Annotated[
        list[str] | None,
        _input_option("FILE", "Orders, views or carts. Give it once for each file."),
    ] = None
    column: Annotated[
        list[str] | None, _input_option("ROLE=NAME", "Name a column, as in user=email.")
    ] = None
    attributes: Annotated[str | None, _input_option("A,B", "Columns of the items file to use.")] = (
        None
    )
    show: Annotated[
        list[str] | None, _input_option("A,B", "More attributes that shoppers may see.")
    ] = None
    encoding: Annotated[str | None, _input_option("NAME", "Of files that are not UTF-8.")] = None
    query: Annotated[str | None, _input_option("SQL", "What to read from a database.")] = None
    date_order: Annotated[
        Literal["day-first", "month-first"] | None, _input_option(None, "How to read 01/02/2024.")
    ] = None
    rating_scale: Annotated[
        tuple[float, float] | None, _input_option("LOW HIGH", "The ratings' range.")
    ] = None

    def read(self, keep: Sequence[str] = ()) -> "Corpus":
        from whyrec.data import read_corpus

        reviews = self.reviews or []
        return read_corpus(
            reviews[0] if len(reviews) == 1 else reviews or None,
            items=self.items,
            graph=self.graph,
            entity_names=self.entity_names,
            interactions=self.interactions,
            columns=dict(pairs(self.column, "--column")),
            attributes=names(self.attributes),
            show=names(",".join(self.show or ())),
            encoding=self.encoding,
            keep=keep,
            query=self.query,
            date_order=self.date_order,
            rating_scale=self.rating_scale,
        )


@dataclass
class TextOptions(OptionGroup):
    aspects: Annotated[
        str | None, _text_option("A,B,C", "Aspects to use, or a .toml file of them.")
    ] = None
    mentions: Annotated[str | None, _text_option("FILE", "Your own mentions table.")] = None
    llm: Annotated[
        str | None, _llm_option("URL", "Send reviews to this OpenAI-compatible endpoint.")
    ] = None
    llm_model: Annotated[str | None, _llm_option("NAME", "The model to ask for.")] = None
    llm_prompts: Annotated[
        Literal["json", "paper"] | None,
        _llm_option(None, "JSON with quotes (the default), or the paper's free text."),
    ] = None
    llm_sample: Annotated[
        int | None, _llm_option("N", "Reviews to find aspects in (500, or all as in the paper).")
    ] = None
    llm_budget: Annotated[
        int | None, _llm_option("N", "Send only N reviews. A classifier labels the rest.")
    ] = None
    llm_concurrency: Annotated[
        int | None, _llm_option("N", f"Requests at once ({Llm.concurrency}).")
    ] = None
    llm_timeout: Annotated[
        float | None, _llm_option("SECONDS", f"The wait for one reply ({Llm.timeout:g}).")
    ] = None
    llm_max_tokens: Annotated[
        int | None, _llm_option("N", "The most tokens in one reply, reasoning included.")
    ] = None
    llm_max_requests: Annotated[
        int | None, _llm_option("N", "Send nothing if the estimate is higher. 0 only shows it.")
    ] = None
    llm_fallback: Annotated[
        bool | None, _llm_option(None, "Tag what the LLM fails on.", "--llm-fallback")
    ] = None

    def arguments(self) -> dict[str, Any]:
        """For `whyrec.fit` and its like."""
        arguments: dict[str, Any] = {"aspects": self.aspects, "mentions": self.mentions}
        given = {
            name.removeprefix("llm_"): value
            for name, value in vars(self).items()
            if name.startswith("llm_") and value is not None
        }
        if self.llm is not None or given:
            if self.llm is None or self.llm_model is None:
                raise InputError("An LLM needs both --llm URL and --llm-model NAME.")
            arguments["llm"] = Llm(self.llm, report=say, **given)
        return arguments


def files_read(inputs: Inputs, text: TextOptions | None = None) -> list[str | None]:
    files = [
        *(inputs.reviews or ()),
        *(inputs.interactions or ()),
        inputs.items,
        inputs.graph,
        inputs.entity_names,
    ]
    return files if text is None else [*files, text.mentions, text.aspects]


def keep_inputs(outputs: Sequence[Path | None], inputs: Sequence[str | None]) -> None:
    """Refuse to write over a file that is being read."""
    read = {Path(name).resolve() for name in inputs if name}
    for output in outputs:
        if output and output.resolve() in read:
            raise InputError(f"{output} is an input. Write somewhere else.")
