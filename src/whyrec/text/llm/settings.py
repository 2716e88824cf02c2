"""Which LLM reads the reviews, and how."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Literal

from whyrec.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from whyrec.text.aspects import Aspect

KEY_VARIABLE = "WHYREC_LLM_KEY"
SMALLEST_BUDGET = 50
MOST_CONCURRENT = 512
LONGEST_TIMEOUT = 86_400


@dataclass(frozen=True)
class Llm:
    """An OpenAI-compatible endpoint. Its key, if it needs one, is read from `WHYREC_LLM_KEY`."""

    url: str = field(repr=False)
    """The base URL, such as `http://localhost:8000/v1`."""
    model: str
    _: KW_ONLY
    prompts: Literal["json", "paper"] = "json"
    """`json` also asks for a sentiment and a quote. `paper` is the paper's free text."""
    sample: int = 500
    """How many reviews Prompt 1 finds the aspects in."""
    budget: int | None = None
    """How many reviews get Prompt 2. A classifier learns from them and labels the rest."""
    concurrency: int = 8
    timeout: float = 120.0
    """Seconds to wait for one reply."""
    max_requests: int | None = None
    """Refuse to start if the estimate is above this."""
    fallback: bool = False
    """Let the built-in tagger read the reviews that the LLM fails on, in place of an error."""
    report: Callable[[str], None] = field(default=logging.getLogger("whyrec").info, repr=False)
    """Takes the estimate, the list of aspects and the classifier's agreement, a line at a time."""

    def __post_init__(self) -> None:
        from whyrec.text.llm.endpoint import completions_url

        completions_url(self.url)
        rules = {
            "model needs a name": bool(self.model.strip()),
            "prompts must be 'json' or 'paper'": self.prompts in ("json", "paper"),
            "sample must be at least 1": self.sample >= 1,
            f"budget must be at least {SMALLEST_BUDGET} reviews": (
                self.budget is None or self.budget >= SMALLEST_BUDGET
            ),
            f"concurrency must be from 1 to {MOST_CONCURRENT}": (
                1 <= self.concurrency <= MOST_CONCURRENT
            ),
            "timeout must be above 0 and at most a day": 0 < self.timeout <= LONGEST_TIMEOUT,
            "limit on requests must be 0 or more": (self.max_requests or 0) >= 0,
        }
        for rule, kept in rules.items():
            if not kept:
                raise InputError(f"The LLM's {rule}.")

    def read(
        self, reviews: "pl.DataFrame", wanted: "Sequence[Aspect] | None" = None
    ) -> "pl.DataFrame":
        """Run the chain on a table's `title` and `text`. Gives `SPAN_SCHEMA`, with aspects."""
        from whyrec.text.llm.chain import read_reviews

        return read_reviews(self, reviews, wanted)
