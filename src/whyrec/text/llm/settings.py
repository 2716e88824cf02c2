"""Which LLM reads the reviews, and how."""

import logging
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Literal

from whyrec.errors import InputError

if TYPE_CHECKING:
    import httpx

KEY_VARIABLE = "WHYREC_LLM_KEY"
DEFAULT_SAMPLE = 500
SMALLEST_BUDGET = 50
MOST_CONCURRENT = 512
LONGEST_TIMEOUT = 86_400
_PATH = "/chat/completions"


@dataclass(frozen=True)
class LlmSettings:
    url: str = field(repr=False)
    """The base URL, such as `http://localhost:8000/v1`."""
    model: str
    _: KW_ONLY
    prompts: Literal["json", "paper"] = "json"
    """`json` also asks for a sentiment and a quote. `paper` is the paper's free text."""
    preset: Literal["default", "paper"] = "default"
    """`paper` finds the aspects as the paper does, also with the JSON prompts."""
    sample: int | None = None
    """How many reviews Prompt 1 finds the aspects in. Unset, 500, or all as in the paper."""
    budget: int | None = None
    """How many reviews get Prompt 2. A classifier learns from them and labels the rest."""
    concurrency: int = 8
    timeout: float = 120.0
    """Seconds to wait for one reply."""
    max_tokens: int | None = None
    """The most tokens in one reply, reasoning included. Unset, it suits the prompt and model."""
    max_requests: int | None = None
    """Refuse to start if the estimate is above this."""
    fallback: bool = False
    """Let the built-in tagger read the reviews that the LLM fails on, in place of an error."""
    report: Callable[[str], None] = field(default=logging.getLogger("whyrec").info, repr=False)
    """Takes the estimate, the list of aspects and the classifier's agreement, a line at a time."""

    def __post_init__(self) -> None:
        completions_url(self.url)
        rules = {
            "model needs a name": bool(self.model.strip()),
            "prompts must be 'json' or 'paper'": self.prompts in ("json", "paper"),
            "preset must be 'default' or 'paper'": self.preset in ("default", "paper"),
            "sample must be at least 1": self.sample is None or self.sample >= 1,
            "max_tokens must be at least 1": self.max_tokens is None or self.max_tokens >= 1,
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

    @property
    def follows_paper(self) -> bool:
        return "paper" in (self.prompts, self.preset)


def completions_url(base: str) -> "httpx.URL":
    import httpx

    try:
        url = httpx.URL(base.strip())
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) >= 2**16:
        raise InputError("The LLM's URL must look like http://localhost:8000/v1.")
    if url.userinfo:
        raise InputError(f"The LLM's URL must not hold a password. Put the key in {KEY_VARIABLE}.")
    return url.copy_with(path=(url.path.rstrip("/").removesuffix(_PATH) or "/v1") + _PATH)
