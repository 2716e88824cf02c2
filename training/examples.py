"""Training examples: a text with weighted targets for each character, so that texts can be joined.

A head's targets sum to the weight of that label. All zeros mean that nothing is known.
"""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from training.labelled import Sentence, Span
from whyrec.text.outputs import OPINION, OUTPUTS, POLARITY, RELEVANCE, TERM

PRONOUN = re.compile(r"(it|they|them|these|this|those|he|she|him|her|we|i|one|ones|everything)")
WHOLE_PRODUCT = re.compile(
    r"(.* )?(laptop|computer|chromebook|chrome book|macbook|macbook pro|notebook|netbook|pc|mac"
    r"|machine|device|unit|product|item|model|one|thing|purchase|book|novel|read|series|trilogy"
    r"|shoe|boot|sandal|tight|shirt|sweatshirt|pair|restaurant|hotel|apartment|house|home|job"
    r"|way|experience|phone)s?"
)
WHOLE_PRODUCT_CATEGORY = re.compile(
    r"(laptop|company|book|restaurant|hotel)#general|book#author|overall#.*|buyer attitude#.*"
)
CLAUSE = re.compile(r"(?:(?![,;]|\b(?:but|though|although|however|except)\b).)+", re.I)
# Sentences with these words may be about another product, so they teach nothing of relevance.
PERHAPS_ELSEWHERE = re.compile(
    r"\b(old|other|others|another|previous\w*|last|before|used to|review\w*|worried|afraid)\b", re.I
)
# With these, and no word that points at the product, a sentence nearly always is about another.
ELSEWHERE = re.compile(
    r"^(?!.*\b(?:this|these|now|than|unlike|compared|as|like)\b).*?\b(?:"
    r"(?:my|our|the) (?:old|previous|former|prior) |(?:my|our) (?:last|other) "
    r"|(?:other|most|many|cheaper) (?:brands|ones|models|products|games|manufacturers)"
    r"|(?:other|some|many) (?:reviewers|reviews)|I (?:used to (?:have|use|own)|previously|once had)"
    r"|I was (?:worried|afraid|skeptical|hesitant)|I(?: have|'ve)? tried (?:several|many|other))",
    re.IGNORECASE,
)
TERM_POLARITY, OPINION_POLARITY, CLAUSE_POLARITY = 2.0, 0.7, 0.2


@dataclass(frozen=True)
class Example:
    text: str
    targets: np.ndarray

    @classmethod
    def unlabelled(cls, text: str) -> "Example":
        return cls(text, np.zeros((len(text), OUTPUTS), np.float32))

    def __add__(self, other: "Example") -> "Example":
        return Example(self.text + other.text, np.concatenate([self.targets, other.targets]))

    def __getitem__(self, part: slice) -> "Example":
        return Example(self.text[part], self.targets[part].copy())

    def label(self, head: slice, value: int, weight: float, start: int = 0, end: int | None = None):
        self.targets[start:end, head] = 0
        self.targets[start:end, head.start + value] = weight

    def label_polarity(self, span: Span, weight: float) -> None:
        """A long span has more tokens, so each of them counts less."""
        words = self.text.count(" ", span.start, span.end) + 1
        self.label(POLARITY, span.sentiment + 1, weight / words**0.5, span.start, span.end)


def is_feature(words: str, category: str = "") -> bool:
    """Whether a marked term is a feature, and no pronoun or name for the whole product."""
    return not (
        PRONOUN.fullmatch(words.lower())
        or WHOLE_PRODUCT.fullmatch(words.lower())
        or WHOLE_PRODUCT_CATEGORY.fullmatch(category)
    )


def feature_terms(sentence: Sentence) -> list[Span]:
    return [
        t for t in sentence.terms or [] if is_feature(sentence.text[t.start : t.end], t.category)
    ]


def _label_clauses(example: Example, sentence: Sentence) -> None:
    """Every word learns its clause's side, so that a verdict needs no marked word to be found."""
    sides = {side for _, side in sentence.verdicts}
    if (len(sides) <= 1 and sentence.opinions is not None) or len(sides) == 1:
        marked = sentence.opinions or not sides
        weight = CLAUSE_POLARITY * (0.6 if marked else 1.2)
        example.label(POLARITY, next(iter(sides), 0) + 1, weight)
    for clause in CLAUSE.finditer(sentence.text):
        inside = {
            o.sentiment for o in sentence.opinions or [] if clause.start() <= o.start < clause.end()
        }
        if len(inside) == 1:
            example.label(POLARITY, inside.pop() + 1, CLAUSE_POLARITY, *clause.span())


def to_example(sentence: Sentence, terms: list[Span] | None, outside: float = 0.5) -> Example:
    """`outside` is the weight of the words that are in none of `terms`."""
    example = Example.unlabelled(sentence.text)
    _label_clauses(example, sentence)
    if not PERHAPS_ELSEWHERE.search(sentence.text) and (sentence.verdicts or terms):
        example.label(RELEVANCE, 1, 0.1)
    elif (
        not sentence.verdicts and sentence.opinions is not None and ELSEWHERE.search(sentence.text)
    ):
        example.label(RELEVANCE, 0, 0.15)
    named = {sentence.text[term.start : term.end] for term in terms or []}
    if sentence.opinions is not None:
        # Where a verdict has no marked words, the unmarked ones may still be what implies it.
        example.label(OPINION, 0, 0.4 if len(sentence.opinions) >= len(sentence.verdicts) else 0.1)
        for span in sentence.opinions:
            example.label(OPINION, 1 if span.target in named else 2, 0.5, span.start, span.end)
            example.label_polarity(span, OPINION_POLARITY)
            example.label(RELEVANCE, 1, 0.1, span.start, span.end)
    if terms is not None:
        example.label(TERM, 0, outside)
        for span in terms:
            example.label(TERM, 1, 1.0, span.start, span.end)
            example.label_polarity(span, TERM_POLARITY)
    return example


def from_mams(sentence: Sentence) -> Example:
    """MAMS marks every feature, as whyrec does. It was built to have many neutral ones."""
    example = to_example(sentence, sentence.terms, outside=1.0)
    example.targets[:, POLARITY.start + 1] *= 0.6
    return example


def from_targets(sentences: list[Sentence]) -> list[Example]:
    """For a set that marks only what is judged, the product itself included.

    The product's names are unmarked. The set's usual features are marked wherever they stand, and
    its rarer ones are left unknown.
    """
    everything = " ".join(sentence.text.lower() for sentence in sentences)
    uses = Counter(re.findall(r"\w+", everything))
    # People write "this kettle", but "the lid".
    pointed_at = Counter(re.findall(r"\b(?:this|these) (\w+)", everything))
    products = {w for w, n in pointed_at.items() if n >= 2 and n > 0.12 * uses[w]} - {"price"}
    features = [
        [t for t in feature_terms(s) if s.text[t.start : t.end].lower().split()[-1] not in products]
        for s in sentences
    ]
    marked = Counter(
        s.text[t.start : t.end].lower()
        for s, ts in zip(sentences, features, strict=True)
        for t in ts
    )
    words = Counter(word for term in marked.elements() for word in re.findall(r"\w+", term))
    doubtful = {word for word, count in words.items() if count >= 0.08 * uses[word]} - products
    usual = [
        term
        for term, count in marked.items()
        if len(term) > 1
        and (count > 1 or term.count(" ") == 1)
        and count >= 0.12 * (uses[term] or everything.count(term))
    ]
    longest_first = "|".join(map(re.escape, sorted(usual, key=len, reverse=True)))
    pattern = re.compile(rf"\b({longest_first})s?\b", re.IGNORECASE)
    examples = []
    for sentence, terms in zip(sentences, features, strict=True):
        example = to_example(sentence, terms, outside=0.5 if sentence.verdicts else 0.25)
        taken = [*(sentence.terms or []), *(sentence.opinions or [])]

        def is_free(match: re.Match, taken: list[Span] = taken) -> bool:
            return all(match.end() <= span.start or span.end <= match.start() for span in taken)

        for match in filter(is_free, re.finditer(r"\w+", sentence.text)):
            if match[0].lower() in doubtful:
                example.label(TERM, 0, 0.05, *match.span())
        for match in filter(is_free, pattern.finditer(sentence.text)):
            example.label(TERM, 1, 0.7, *match.span())
            # A verdict with no marked term may well be about this one.
            is_implied = len(sentence.verdicts) > len(sentence.terms or [])
            example.label_polarity(Span(*match.span(), 0), 0.0 if is_implied else 0.6)
        examples.append(example)
    return examples


def with_side(text: str, side: int, weight: float = 0.45) -> Example:
    """For a text of which only the side is known, such as a line filed under "cons"."""
    example = Example.unlabelled(text)
    example.label(POLARITY, side + 1, weight)
    if not PERHAPS_ELSEWHERE.search(text):
        example.label(RELEVANCE, 1, 0.05)
    return example


def with_relevance(text: str, relevant: bool) -> Example:
    example = Example.unlabelled(text)
    example.label(RELEVANCE, int(relevant), 0.15)
    return example
