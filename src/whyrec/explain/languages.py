"""The wording in each language, from the files in `messages/`."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from whyrec.text.language import LANGUAGES

Messages = dict[str, dict[str, Any]]


def language_code(tag: str | None) -> str:
    """One of `LANGUAGES`, from a tag such as "de-AT". English stands in for all others."""
    code = (tag or "").strip().lower().replace("_", "-").partition("-")[0]
    return code if code in LANGUAGES else "en"


@cache
def messages(language: str) -> Messages:
    file = Path(__file__).with_name("messages") / f"{language}.toml"
    own = tomllib.loads(file.read_text(encoding="utf-8"))
    if language == "en":
        return own
    return {name: table | own.get(name, {}) for name, table in messages("en").items()}
