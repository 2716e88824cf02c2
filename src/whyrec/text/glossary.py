"""The English words that the other languages' terms and cues stand for."""

import tomllib
from functools import cache

from whyrec.text.language import LANGUAGES
from whyrec.text.tokens import ASSETS

# The endings that an adjective takes for gender and number, after any final "o" is taken off.
_ENDINGS = {"de": "e er es en", "es": "o a os as s", "fr": "e s es", "nl": "e", "pt": "o a os as s"}


@cache
def _section(name: str) -> dict[str, dict[str, list[str]]]:
    """For each language but English: English words, each with its translations."""
    rows = tomllib.loads((ASSETS / "glossary.toml").read_text("utf-8"))[name]
    return {
        language: {word: row.split(" | ")[column].split(", ") for word, row in rows.items()}
        for column, language in enumerate(LANGUAGES[1:])
    }


def english_terms(language: str) -> dict[str, str]:
    rows = _section("terms").get(language, {})
    return {term: english for english, terms in rows.items() for term in terms}


def english_cues(language: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for english, cues in _section("cues").get(language, {}).items():
        for cue in cues:
            forms = [cue.removesuffix("o") + ending for ending in _ENDINGS[language].split()]
            found |= dict.fromkeys([cue, *forms], english)
    return found


def aspect_label(name: str, language: str) -> str:
    """A common aspect's name in one of the six languages. Any other name stays as it is."""
    return _section("terms").get(language, {}).get(name, [name])[0]
