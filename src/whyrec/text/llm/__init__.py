"""Reading reviews with an LLM: the prompt chain of SAGCN (Liu et al., section 3.3)."""

from whyrec.text.llm.settings import Llm

__all__ = ["Llm"]
