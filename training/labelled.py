"""The labelled sentence sets, brought to one convention.

whyrec's terms are the *features* of a product, whether or not an opinion is given on them. MAMS
is labelled that way. MEMD marks only opinion targets, and counts pronouns and the product itself
among them, so ``to_feature_convention`` rewrites its labels.
"""

import ast
import json
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from xml.etree import ElementTree

MEMD_DOMAINS = ("Books", "Clothing", "Hotel", "Laptop", "Restaurant")
# The teacher learns from this many of OATS's sentences, and labels the rest.
OATS_LABELLED = 1500
SENTIMENTS = {"neg": -1, "neu": 0, "pos": 1}
PRONOUNS = re.compile(r"(it|they|them|these|this|those|he|she|him|her|we|i|one|ones|everything)")
WHOLE_PRODUCT = re.compile(
    r"(.* )?(laptop|computer|chromebook|chrome book|macbook|macbook pro|notebook|netbook|pc|mac"
    r"|machine|device|unit|product|item|model|one|thing|purchase|book|novel|read|series|trilogy"
    r"|shoe|boot|sandal|tight|shirt|sweatshirt|pair|restaurant|hotel|apartment|house|home|job"
    r"|way|experience)s?"
)
WHOLE_PRODUCT_CATEGORY = re.compile(r"(laptop|company|book|restaurant|hotel)#general|book#author")
CLITIC = re.compile(r"n't|'(s|m|re|ve|ll|d)|[.,!?;:%)']+")


@dataclass(frozen=True)
class Span:
    start: int
    end: int
    sentiment: int
    category: str = ""
    weight: float = 1.0


@dataclass(frozen=True)
class Sentence:
    text: str
    terms: list[Span] | None
    """None where the source's terms are not used."""
    opinions: list[Span] | None = None
    verdicts: list[tuple[str, int]] = field(default_factory=list)
    """Every (category, sentiment) of the sentence, implied ones included."""


def join_words(words: list[str]) -> tuple[str, list[tuple[int, int]]]:
    """Undo a corpus's tokenisation, so that the text looks like a typed review."""
    text, places = "", []
    for word in words:
        if text and not (CLITIC.fullmatch(word.lower()) or _continues(text, word)):
            text += " "
        places.append((len(text), len(text) + len(word)))
        text += word
    return text, places


def _continues(text: str, word: str) -> bool:
    """Whether the word follows an opening bracket, or ends a contraction."""
    is_ending = word.lower() in {"t", "s", "m", "re", "ve", "ll", "d"}
    return text.endswith("(") or (text.endswith("'") and is_ending)


def read_memd(data: Path, domain: str, part: str) -> list[Sentence]:
    sentences = []
    for row in json.loads((data / "absa/memd" / domain / f"{part}.json").read_text()):
        text, places = join_words(row["raw_words"].split())
        found: dict[str, dict[tuple[int, int], Span]] = {"aspect": {}, "opinion": {}}
        verdicts = []
        for quad in row["quadruples"]:
            sentiment, category = SENTIMENTS[quad["sentiment"].lower()], quad["category"].lower()
            verdicts.append((category, sentiment))
            for kind, spans in found.items():
                first, last = quad[kind]["from"], quad[kind]["to"] - 1
                if 0 <= first <= last < len(places):
                    place = places[first][0], places[last][1]
                    spans.setdefault(place, Span(*place, sentiment, category))
        terms, opinions = (list(spans.values()) for spans in found.values())
        sentences.append(Sentence(text, terms, opinions, verdicts))
    return sentences


def read_mams(data: Path, part: str) -> list[Sentence]:
    return [
        Sentence(
            row.findtext("text", ""),
            [
                Span(
                    int(t.attrib["from"]), int(t.attrib["to"]), SENTIMENTS[t.attrib["polarity"][:3]]
                )
                for t in row.iter("aspectTerm")
            ],
        )
        for row in ElementTree.parse(data / "absa/mams" / f"{part}.xml").iter("sentence")
    ]


def read_oats(data: Path, part: str) -> list[Sentence]:
    """Verdicts only. OATS's terms are mostly the product's name, and many are cut mid-word."""
    sentences = []
    for line in (data / "absa/oats_food/quads" / f"{part}.txt").read_text().splitlines():
        words, quads = line.split("####")
        verdicts = [
            (category, SENTIMENTS[sentiment[:3]])
            for _, category, sentiment, _ in ast.literal_eval(quads)
            if sentiment[:3] in SENTIMENTS
        ]
        sentences.append(Sentence(join_words(words.split())[0], None, None, verdicts))
    return sentences


def feature_terms(sentence: Sentence) -> list[Span]:
    """The sentence's terms, less pronouns and names for the product as a whole."""
    return [
        span
        for span in sentence.terms or []
        if not PRONOUNS.fullmatch(words := sentence.text[span.start : span.end].lower())
        and not WHOLE_PRODUCT.fullmatch(words)
        and not WHOLE_PRODUCT_CATEGORY.fullmatch(span.category)
    ]


def to_feature_convention(sentences: list[Sentence]) -> list[Sentence]:
    """Drop whole-product terms, and mark a domain's known features as neutral where unmarked."""
    marked = Counter(s.text[t.start : t.end].lower() for s in sentences for t in feature_terms(s))
    everything = "\n".join(sentence.text.lower() for sentence in sentences)
    known = [
        term
        for term, count in marked.items()
        if len(term) > 1
        and (count > 1 or " " in term)
        and count >= 0.12 * len(re.findall(rf"\b{re.escape(term)}\b", everything))
    ]
    longest_first = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))
    pattern = re.compile(rf"\b({longest_first})s?\b", re.IGNORECASE)
    converted = []
    for sentence in sentences:
        taken = [*(sentence.terms or []), *(sentence.opinions or [])]
        plain = [
            Span(*match.span(), sentiment=0, weight=0.4)
            for match in pattern.finditer(sentence.text)
            if all(match.end() <= span.start or span.end <= match.start() for span in taken)
        ]
        converted.append(replace(sentence, terms=feature_terms(sentence) + plain))
    return converted
