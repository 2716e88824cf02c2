"""What whyrec knows of each language's words. The lists are in `words/`, a file for each."""

import gzip
import json
import re
import threading
import tomllib
from collections import Counter
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from Stemmer import Stemmer

from whyrec.text.language import LANGUAGES

WORDS = Path(__file__).with_name("words")
COMMON_WORDS = 5_000
ENOUGH_KNOWN = 0.75
REMEMBERED_WORDS = 200_000

_WORD = re.compile(r"[^\W_]{2,}(?:'t)?")


class Vocabulary:
    """Every word is in lower case."""

    def __init__(self, language: str) -> None:
        lists = tomllib.loads((WORDS / f"{language}.toml").read_text(encoding="utf-8"))
        self.language = language
        self._lists = lists
        self.function = self._set("function")
        """Articles, pronouns and the like, which say nothing of a product."""
        self.negations = self._set("negations")
        self.better = self._set("better")
        """Words that are a complaint only because something else is the better one."""
        self.excess = self._set("excess")
        """Words that turn the next one into a fault, as "too" does."""
        self.demonstratives = self._set("demonstratives")
        self.possessives = self._set("possessives")
        self.is_head_last = language in ("en", "de", "nl")
        """Whether a phrase of nouns is about its last one, as "guitar strap" is."""
        self.verbs = self._optional("verbs")
        """Forms that the tagger takes for terms, and that are seldom a feature's noun."""
        self.ambiguous = frozenset(lists.get("ambiguous", ()))
        """Terms and cues of common aspects that often mean something else."""
        self.unfit = self._optional("unfit")
        """Nouns that read badly after "praised for its"."""
        self.unfinished = self._optional("unfinished")
        """Words that cannot end a label unless they end their clause."""
        self.dependent = self._optional("dependent")
        """Words that tie a phrase to its reviewer or its sentence, so that it is no label."""
        self.hedges = self._set("hedges")
        """Words after which an opinion may mean something else, as "wish" is."""
        self.conjunctions = self._set("conjunctions")
        self.numbers = self._set("numbers")
        self.units = self._set("units")
        self.streets = self._set("streets")
        self.dots = self._set("dots")
        """How a link's full stop is spelt out."""
        self.endings: list[str] = lists["endings"].split()
        """What may be added to a word to make another."""
        self.harmless = re.compile("|".join(lists["harmless"]) or "$^", re.IGNORECASE)
        """Phrases that only look offensive."""
        self.addressing: list[str] = lists["addressing"]
        """Patterns that, as `people` do, lead to words about a person."""
        self.extra = self._set("extra") | self.function | self.negations | self.units
        """Safe words that the dictionary may lack."""
        self._unstemmed = self.function | self.negations
        self._unrelated = self._optional("unrelated")
        """Words that a stemmer would confuse with others, as "useful" with "use"."""
        self._stemming = threading.Lock()
        self.stem = lru_cache(REMEMBERED_WORDS)(self._stem)

    @cached_property
    def general(self) -> frozenset[str]:
        """Stems that give a verdict and no detail, such as "great"."""
        return frozenset(map(self.stem, self._set("general") | self.numbers))

    @cached_property
    def vague(self) -> frozenset[str]:
        """Stems that, with no term, say nothing of any one feature, such as "junk"."""
        return frozenset(map(self.stem, self._optional("vague")))

    @cached_property
    def qualities(self) -> dict[str, str]:
        """For the stem of an adjective such as "small", the stem of its noun, which comes first."""
        return self._first_of_sets(self._lists.get("qualities", ""))

    @cached_property
    def synonyms(self) -> dict[str, str]:
        """For each stem that has synonyms, the first of them."""
        return self._first_of_sets(self._lists["synonyms"])

    @cached_property
    def alone(self) -> frozenset[str]:
        """Stems that lose their synonyms in a phrase: "replay value" is not about price."""
        return frozenset(map(self.stem, self._optional("alone")))

    @cached_property
    def wholes(self) -> frozenset[str]:
        """Stems that mean the product as a whole."""
        return frozenset(map(self.stem, self._set("wholes")))

    @cached_property
    def light(self) -> frozenset[str]:
        """Stems that add little to another noun: "sound quality" is about sound."""
        return frozenset(map(self.stem, self._set("light")))

    @cached_property
    def offensive(self) -> re.Pattern[str]:
        """Swearing, slurs and insults that are no ordinary word of another language."""
        return self._wildcards("offensive")

    @cached_property
    def homographs(self) -> re.Pattern[str]:
        """Words that offend in this language only."""
        return self._wildcards("homographs")

    @cached_property
    def people(self) -> re.Pattern[str]:
        """Those whom a reviewer may blame or abuse."""
        return self._wildcards("people")

    @cached_property
    def harsh(self) -> re.Pattern[str]:
        """Common words that may be said of a product, and not of a person."""
        return self._wildcards("harsh")

    @cached_property
    def trade(self) -> re.Pattern[str]:
        """Less common words that may be said of a seller."""
        return self._wildcards("trade")

    @property
    def phrases(self) -> list[str]:
        """Patterns of safe words that together abuse, identify someone or lead elsewhere."""
        return [*self._lists["abuse"], *self._lists["private"], *self._lists["elsewhere"]]

    def stems(self, text: str) -> list[str]:
        """Of a text's words, without function words and negations."""
        words = _WORD.findall(text.lower().replace("’", "'"))
        kept = (word for word in words if word not in self._unstemmed)
        return [word if word in self._unrelated else self.stem(word) for word in kept]

    def may_be_noun(self, word: str) -> bool:
        return word not in self._unstemmed and self.stem(word) not in self._verb_stems

    @cached_property
    def _verb_stems(self) -> frozenset[str]:
        return frozenset(map(self.stem, self.verbs))

    def known(self, words: list[str]) -> list[str]:
        """Those that the dictionary has."""
        known, wanted = self._dictionary[0], self._hashes(words)
        found = (known[known.searchsorted(wanted) % len(known)] == wanted).tolist()
        return [word for word, has in zip(words, found, strict=True) if has or word in self.extra]

    def is_common(self, word: str) -> bool:
        return word in self.extra or self._forms([word])[0] in self._dictionary[1]

    @cached_property
    def _dictionary(self) -> tuple[NDArray[np.int64], frozenset[str]]:
        """Every word's hash, sorted, which takes a tenth of a set's memory, and the commonest."""
        # `SpellChecker` would take several times as long to load this, and keep every string.
        packed = files("spellchecker") / "resources" / f"{self.language}.json.gz"
        counts: dict[str, int] = json.loads(gzip.decompress(packed.read_bytes()))
        words = list(counts)
        order = np.argsort(-np.fromiter(counts.values(), np.int64), kind="stable")
        common = self._forms([words[i] for i in order[:COMMON_WORDS]])
        return np.sort(self._hashes(words)), frozenset(common)

    def _hashes(self, words: list[str]) -> NDArray[np.int64]:
        return np.fromiter(map(hash, self._forms(words)), np.int64, len(words))

    def _forms(self, words: list[str]) -> list[str]:
        return self._stems(words) if self._lists.get("by_stem") else words

    def _stem(self, word: str) -> str:
        return self._stems([word])[0]

    def _stems(self, words: list[str]) -> list[str]:
        with self._stemming:  # a stemmer may be used by one thread at a time
            stems: list[str] = _stemmer(self._lists["stemmer"]).stemWords(words)
        return stems

    def _set(self, name: str) -> frozenset[str]:
        return frozenset(self._lists[name].split())

    def _optional(self, name: str) -> frozenset[str]:
        return frozenset(self._lists.get(name, "").split())

    def _first_of_sets(self, listed: str) -> dict[str, str]:
        """Commas separate the sets."""
        sets = [self._stems(each.split()) for each in listed.split(",")]
        return {stem: stems[0] for stems in sets for stem in stems}

    def _wildcards(self, name: str) -> re.Pattern[str]:
        """To be used with `fullmatch`."""
        entries = (re.escape(entry).replace(r"\*", ".*") for entry in self._lists[name].split())
        return re.compile("|".join(entries))


@cache
def vocabulary(language: str | None) -> Vocabulary:
    """English stands in for a language that is not known."""
    return Vocabulary(language) if language in LANGUAGES else vocabulary("en")


@lru_cache(REMEMBERED_WORDS)
def stems_of(text: str, language: str | None) -> tuple[str, ...]:
    """What a term or an opinion says in particular. It is empty for "a great product"."""
    words = vocabulary(language)
    stems = [s for s in words.stems(text) if s not in words.general and s not in words.wholes]
    stems = [stem for stem in stems if not stem.isdigit()]
    stems = [stem for stem in stems if stem not in words.light] or stems
    meant = [words.synonyms.get(stem, stem) for stem in stems]
    if len(set(meant)) > 1:
        meant = [old if old in words.alone else new for old, new in zip(stems, meant, strict=True)]
    return tuple(dict.fromkeys(meant))


@cache
def listed(name: str) -> frozenset[str]:
    """A list that all languages share."""
    return frozenset((WORDS / f"{name}.txt").read_text(encoding="utf-8").split())


def language_of(words: list[str], said_to_be: str | None = None) -> str:
    """The language with most function words among these, and then with most known words."""
    votes = Counter(language for word in words for language in _function_words().get(word, ()))
    if said_to_be in LANGUAGES and votes[said_to_be] + 1 >= max(votes.values(), default=0):
        return said_to_be
    most = max(votes.values(), default=0)
    tied = [language for language in LANGUAGES if votes[language] >= most - (most == 1)]
    # A dictionary is slow to load, so the others stay closed where the first has nearly all.
    if len(tied) == 1 or len(vocabulary(tied[0]).known(words)) >= ENOUGH_KNOWN * len(words):
        return tied[0]
    return max(tied, key=lambda each: (len(vocabulary(each).known(words)), votes[each]))


@cache
def _function_words() -> dict[str, list[str]]:
    languages: dict[str, list[str]] = {}
    for each in map(vocabulary, LANGUAGES):
        for word in each.function | each.negations:
            languages.setdefault(word, []).append(each.language)
    return languages


@cache
def _stemmer(name: str) -> Stemmer:
    return Stemmer(name, 0)
