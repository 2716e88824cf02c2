"""Reading reviews with an LLM: the prompt chain of SAGCN (Liu et al., section 3.3)."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from whyrec.text.llm.settings import LlmSettings

if TYPE_CHECKING:
    import polars as pl

    from whyrec.text.aspects import Aspect

__all__ = ["Llm"]


class Llm(LlmSettings):
    """An OpenAI-compatible endpoint. Its key, if it needs one, is read from `WHYREC_LLM_KEY`."""

    def read(
        self, reviews: "pl.DataFrame", wanted: "Sequence[Aspect] | None" = None
    ) -> "pl.DataFrame":
        """Run the chain on a table's `title` and `text`. Gives `SPAN_SCHEMA`, with aspects."""
        from whyrec.text.llm.chain import run_chain

        return run_chain(self, reviews, wanted)
