"""Aspects, and the rule that puts a term or a stretch of opinion under one."""

import json
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from os import PathLike
from pathlib import Path

import numpy as np
import polars as pl

from whyrec.data.sources import local_path
from whyrec.errors import InputError
from whyrec.text.glossary import english_cues, english_terms
from whyrec.text.language import LANGUAGES

# A term that no listed word matches joins the aspect of the nearest listed term, if this near.
NEAR = 0.6
# The same for an opinion with no term, and the nearest cue.
NEAR_CUE = 0.7
# These say little beside another word: "sound quality" is about sound.
WEAK_WORDS = frozenset(
    {"quality", "design", "style", "look", "feel", "setting", "support", "value", "rate", "life"}
)
# These imply no aspect. They compete with the cues, or "great" would be taken for "looks great".
GENERAL_OPINIONS = """good great nice fine well bad poor poorly badly perfect perfectly excellent
amazing awesome beautiful wonderful terrible awful love like best better worst worse happy easy
hard difficult too very high low long fun waste"""
# Words for the product as a whole, and words that extractors mistake for terms.
NOT_ASPECTS = """product item thing one stuff time way experience place purchase feature part unit
people option use work amazon brand company version play playing fun idea concept system toy game
book movie gift child kid fact sure really quickly absolutely overall also almost back"""


@dataclass(frozen=True)
class Aspect:
    name: str
    terms: list[str] = field(default_factory=list)
    """Words that name it, such as "cost"."""
    cues: list[str] = field(default_factory=list)
    """Words that imply it, such as "overpriced"."""


def words_of(text: pl.Expr) -> pl.Expr:
    """Lower-case words with single spaces between them."""
    return text.str.to_lowercase().str.replace_all(r"[^\p{L}\p{N}]+", " ").str.strip_chars()


def key_of(term: pl.Expr) -> pl.Expr:
    """What the spellings of a term share: "Batteries" and "battery" have one key."""
    return (
        words_of(term)
        .str.replace_all(r"(\w{2})ies\b", "${1}y")
        .str.replace_all(r"(sh|ch|ss|x)es\b", "${1}")
        .str.replace_all(r"(\w[^\Wsui])s\b", "${1}")
    )


def keys_of(terms: Iterable[str]) -> list[str]:
    return pl.select(key_of(pl.lit(pl.Series(list(terms), dtype=pl.String)))).to_series().to_list()


@cache
def _english_keys(language: str) -> dict[str, str]:
    terms = english_terms(language)
    return dict(zip(keys_of(terms), keys_of(terms.values()), strict=True))


def in_english(key: str, language: str | None) -> str:
    """A term's key, with each word that the glossary lists put into English."""
    english = _english_keys(language or "en")
    return english.get(key) or " ".join(english.get(word, word) for word in key.split())


def translations(key: str) -> list[str]:
    """What a key means in English, for a word whose language is not known."""
    return [found for language in LANGUAGES if (found := _english_keys(language).get(key))]


def with_english_keys(terms: pl.DataFrame) -> pl.DataFrame:
    """Add each `term`'s `key`, and `english`: what it shares with other languages' words for it."""
    terms = terms.with_columns(key=key_of(pl.col("term")))
    english = [in_english(*pair) for pair in terms.select("key", "language").iter_rows()]
    return terms.with_columns(english=pl.Series(english, dtype=pl.String))


def parse_aspects(toml: str) -> list[Aspect]:
    """Each table is an aspect. Its `terms` and `cues` are lists, or strings with commas."""

    def listed(words: str | list[str]) -> list[str]:
        return [
            word.strip()
            for word in (words.split(",") if isinstance(words, str) else words)
            if word.strip()
        ]

    try:
        return [
            Aspect(name, **{kind: listed(words) for kind, words in table.items()})
            for name, table in tomllib.loads(toml).items()
        ]
    except (tomllib.TOMLDecodeError, AttributeError, TypeError) as error:
        raise InputError(
            f"An aspects file is TOML, with terms and cues under each aspect's [name]: {error}"
        ) from error


AspectList = str | PathLike[str] | Sequence[str | Aspect]


def wanted_aspects(given: AspectList | None) -> list[Aspect] | None:
    """From names, names with commas between them, or the path of an aspects file."""
    if given is None:
        return None
    if isinstance(given, str) and given.lower().endswith((".toml", ".txt")):
        given = Path(given)
    if isinstance(given, PathLike):
        given = _read_aspects_file(local_path(given))
    listed = given.split(",") if isinstance(given, str) else given
    named = [a if isinstance(a, Aspect) else Aspect(a.strip()) for a in listed]
    aspects = list({aspect.name: aspect for aspect in named if aspect.name}.values())
    if not aspects:
        raise InputError("The list of aspects is empty.")
    return aspects


def _read_aspects_file(path: Path) -> Sequence[str | Aspect]:
    """TOML, or a `.txt` file with a name on each line."""
    try:
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read the aspects file {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"Save the aspects file {path} as UTF-8.") from None
    return text.splitlines() if path.suffix.lower() == ".txt" else parse_aspects(text)


def format_aspects(aspects: Sequence[Aspect]) -> str:
    """An aspects file. JSON's strings and lists of them are also TOML."""
    quoted = partial(json.dumps, ensure_ascii=False)
    return "\n".join(
        f"[{quoted(a.name)}]\nterms = {quoted(a.terms)}\ncues = {quoted(a.cues)}\n" for a in aspects
    )


@cache
def common_aspects() -> list[Aspect]:
    return parse_aspects((Path(__file__).with_name("assets") / "aspects.toml").read_text("utf-8"))


def owners_of_terms(aspects: Sequence[Aspect]) -> dict[str, str]:
    """Term keys to aspect names. An aspect's own name is its own, and else the earlier one wins."""
    listed = [(a.name, a.name) for a in aspects] + [(t, a.name) for a in aspects for t in a.terms]
    keys = keys_of(term for term, _ in listed)
    owners = [(key, name) for key, (_, name) in zip(keys, listed, strict=True)]
    owners += [(english, name) for key, name in owners for english in translations(key)]
    return dict(reversed(owners))


def owners_of_cues(aspects: Sequence[Aspect]) -> dict[str, str]:
    """Cues to aspect names. The earlier aspect wins."""
    return {cue: aspect.name for aspect in reversed(aspects) for cue in aspect.cues}


def match_terms(keys: Sequence[str], owners: Mapping[str, str | None]) -> list[str | None]:
    """The aspect of each term key: by the whole term, then by one of its words, then by meaning."""
    from whyrec.text.vectors import embed

    def listed_part(key: str) -> str | None:
        if key in owners:
            return key
        # The last word is usually the head of the phrase.
        known = [word for word in reversed(key.split()) if owners.get(word)]
        return min(known, key=WEAK_WORDS.__contains__, default=None)

    parts = [listed_part(key) for key in keys]
    unlisted, listed = [i for i, part in enumerate(parts) if part is None], list(owners)
    if unlisted and listed:
        targets = embed(listed).T
        is_phrase = np.array([" " in key for key in listed])
        for block in np.array_split(unlisted, len(unlisted) // 10_000 + 1):
            similarity = embed([keys[i] for i in block]) @ targets
            # A word is always near a phrase that holds it, but "range" is not "price range".
            similarity[np.outer([" " not in keys[i] for i in block], is_phrase)] = 0
            for i, nearest, near in zip(
                block, similarity.argmax(1), similarity.max(1) >= NEAR, strict=True
            ):
                parts[i] = listed[nearest] if near else None
    return [None if part is None else owners[part] for part in parts]


def match_opinions(opinions: Sequence[str], owners: Mapping[str, str | None]) -> list[str | None]:
    """The aspect of the cue that is nearest in meaning to each opinion, if any is near."""
    from whyrec.text.vectors import embed

    owners = {**dict.fromkeys(GENERAL_OPINIONS.split()), **owners}
    names, similarity = list(owners.values()), embed(opinions) @ embed(list(owners)).T
    nearest = zip(similarity.argmax(1), similarity.max(1) >= NEAR_CUE, strict=True)
    return [names[place] if near else None for place, near in nearest]


def _spaced(text: pl.Expr) -> pl.Expr:
    # Spaces are doubled so that two cues side by side do not compete for the one between them.
    return (" " + text + " ").str.to_lowercase().str.replace_all(r"[^\p{L}\p{N}]+", "  ")


def first_cue(text: pl.Expr, cues: Iterable[str]) -> pl.Expr:
    """The first of these cues in a text, and of those that start together the longest."""
    patterns, spellings = _cue_columns(tuple(cues))
    found = _spaced(text).str.extract_many(patterns, leftmost=True).list.first()
    return found.replace_strict(patterns, spellings, default=None, return_dtype=pl.String)


@cache
def _cue_columns(cues: tuple[str, ...]) -> tuple[list[str], list[str]]:
    table = _cue_table({cue: cue for cue in cues})
    return table["pattern"].to_list(), table["cue"].to_list()


def _cue_table(cues: Mapping[str, str]) -> pl.DataFrame:
    """Each spelling's `pattern`, the longest first, with the `cue` that it stands for."""
    spellings = sorted(cues, key=lambda cue: (-len(cue), cue))
    rows = [(spelling, cues[spelling]) for spelling in spellings]
    table = pl.DataFrame(rows, {"pattern": pl.String, "cue": pl.String}, orient="row")
    spaced = table.with_columns(pattern=" " + _spaced(pl.col("pattern")).str.strip_chars() + " ")
    return spaced.unique("pattern", keep="first", maintain_order=True)


def find_cues(stretches: pl.DataFrame, cues: Iterable[str]) -> pl.DataFrame:
    """One row for each cue in each `stretch`, in a new column `cue`. The longest cue wins.

    A stretch in another `language` has a cue if it has the glossary's translation of it.
    """
    own = {cue: cue for cue in cues}
    parts = [stretches.clear().with_columns(cue=pl.lit(None, pl.String))]
    for (language,), part in stretches.partition_by("language", as_dict=True).items():
        table = _cue_table(
            {k: cue for k, cue in english_cues(language).items() if cue in own} | own
        )
        found = _spaced(pl.col("stretch")).str.extract_many(
            table["pattern"].to_list(), leftmost=True
        )
        part = part.with_columns(pattern=found).explode("pattern")
        parts.append(part.join(table, on="pattern", maintain_order="left_right").drop("pattern"))
    return pl.concat(parts)
