"""Synthetic hard cases, made by rule from real sentences and from the phrases in `phrases/`.

In a phrase, `{term}` is a feature, `<...>` marks the opinion's own words, and any other name in
braces is filled from the list of that name. `(a|b)` is one of `a` and `b`.
"""

import random
import re
import tomllib
from pathlib import Path

from training.examples import CLAUSE_POLARITY, OPINION_POLARITY, TERM_POLARITY, Example
from training.labelled import Sentence, Span
from whyrec.text.outputs import OPINION, POLARITY, RELEVANCE, TERM

SIDES = {1: "praise", 0: "neutral", -1: "complaint"}
COPULA = re.compile(r"\b(is|are|was|were) (very |really |so )?$")
NEGATION = re.compile(r"n't|\b(not|no|never|nothing|if|hardly|only|but)\b", re.IGNORECASE)


class Writer:
    """Writes examples in one language. `real` has short real sentences of each side."""

    def __init__(self, language: str, real: dict[int, list[Example]], rng: random.Random) -> None:
        path = Path(__file__).with_name("phrases") / f"{language}.toml"
        self.lists = {
            name: [p.strip() for p in re.split(r"\n| ; ", text.strip())]
            for name, text in tomllib.loads(path.read_text("utf-8")).items()
        }
        self.real, self.rng = real, rng

    def pick(self, name: str) -> str:
        """One entry of a list, with its choices made and all but `{term}` and `{clause}` filled."""
        text = self.rng.choice(self.lists[name])
        text = re.sub(r"\(([^()]*\|[^()]*)\)", lambda m: self.rng.choice(m[1].split("|")), text)
        text = re.sub(r"\{(?!term\}|clause\})(\w+)\}", lambda m: self.pick(m[1]), text)
        return text.replace("  ", " ").replace("< ", "<").replace(" >", ">")

    def fill(self, phrase: str, side: int, relevant: bool = True) -> Example:
        """A phrase with its features chosen, labelled as one clause of this side."""
        text, terms, opinions = "", [], []
        for part in re.split(r"(\{term\}|<|>)", phrase):
            if part == "{term}":
                terms.append((len(text), len(text := text + self.pick("term"))))
            elif part in ("<", ">"):
                opinions.append(len(text))
            else:
                text += part
        example = Example.unlabelled(text)
        example.label(TERM, 0, 0.3 if terms else 0.15)
        example.label(OPINION, 0, 0.3)
        example.label(POLARITY, side + 1, CLAUSE_POLARITY)
        example.label(RELEVANCE, int(relevant), 0.15 if relevant else 0.4)
        for place in zip(opinions[::2], opinions[1::2], strict=True):
            example.label(OPINION, 1 if terms else 2, 0.4, *place)
            example.label_polarity(Span(*place, side), OPINION_POLARITY)
        for place in terms:
            example.label(TERM, 1, 0.6, *place)
            example.label_polarity(Span(*place, side), 0.7 * TERM_POLARITY)
        return example

    def phrase(self, side: int) -> Example:
        return self.fill(self.pick(SIDES[side]), side)

    def clause(self, side: int) -> Example:
        """A real sentence without its full stop, or else a phrase."""
        if not self.real.get(side) or self.rng.random() < 0.35:
            return self.phrase(side)
        example = self.rng.choice(self.real[side])
        example = example[: len(example.text.rstrip(".!?,; "))]
        if self.rng.random() < 0.7 and not example.text.startswith("I "):
            return Example(example.text[:1].lower()[:1] + example.text[1:], example.targets)
        return example

    def join(self, parts: list[tuple[Example, int]], bare: bool = False) -> Example:
        whole, last_side = parts[0]
        plain = self.pick("terse_joint") if bare else ""
        for part, side in parts[1:]:
            joint = plain or self.pick("contrast" if side * last_side < 0 else "joint")
            whole, last_side = whole + _filler(joint.replace("_", " ")) + part, side
        return whole + _filler(self.rng.choice([".", ".", ".", "", "!"]))

    def sides(self) -> list[int]:
        """Two or three sides, which mostly disagree."""
        first = self.rng.choice([1, -1])
        sides = [first, self.rng.choice([-first] * 6 + [first, 0])]
        sides += self.rng.choices([1, -1], k=self.rng.random() < 0.25)
        return self.rng.sample(sides, len(sides))

    def single(self) -> Example:
        side = self.rng.choice([1, 1, 1, -1, -1, -1, -1, 0])
        return self.join([(self.phrase(side), side)])

    def terse(self) -> Example:
        sides = [side or 1 for side in self.sides()]
        kind = self.rng.choice(["terse", "terse", "terse", "marked"])
        phrases = [self.pick(f"{kind}_{SIDES[side]}") for side in sides]
        # People keep to one word order in a list, which is how it can be read without commas.
        while self.rng.random() < 0.9 and len({p.startswith("{term}") for p in phrases}) > 1:
            phrases = [self.pick(f"{kind}_{SIDES[side]}") for side in sides]
        parts = [(self.fill(p, side), side) for p, side in zip(phrases, sides, strict=True)]
        return self.join(parts, bare=self.rng.random() < 0.8)

    def unpunctuated(self) -> Example:
        """A list such as "lid 👎 handle 👍", where only the order pairs a mark with its term."""
        order = self.rng.choice(["{{term}} <{}>", "{{term}} <{}>", "<{}> {{term}}"])
        marks = {1: ["👍", "👍", self.pick("good")], -1: ["👎", "👎", self.pick("bad")]}
        kind, sides = self.rng.randrange(3), [side or -1 for side in self.sides()]
        first, *rest = (self.fill(order.format(marks[side][kind]), side) for side in sides)
        return sum((_filler(" ") + part for part in rest), first)

    def mixed(self) -> Example:
        return self.join([(self.clause(side), side) for side in self.sides()])

    def distracted(self, example: Example, side: int) -> Example:
        """A real sentence, followed by opinions of the other side on other things."""
        others = [(self.clause(-side), -side) for _ in range(self.rng.choice([1, 2, 2, 3]))]
        return self.join([(example[: len(example.text.rstrip(".!? "))], side), *others])

    def elsewhere(self) -> Example:
        """A verdict on something else, or a look-alike on this product, perhaps beside another."""
        side, kind = self.rng.choice([1, -1, -1]), self.rng.random()
        if kind < 0.45:
            example = self.fill(self.pick(f"rival_{SIDES[side]}"), side, relevant=False)
        else:
            relevant = kind > 0.75
            before, after = self.pick("own_frame" if relevant else "rival_frame").split("{clause}")
            example = _filler(before) + self.clause(side) + _filler(after)
            example.label(RELEVANCE, int(relevant), 0.3)
        parts = [(example, side)]
        if self.rng.random() < 0.4:
            own = self.fill(self.pick(f"this_{SIDES[-side]}"), -side)
            own.label(RELEVANCE, 1, 0.4)
            parts.insert(self.rng.random() < 0.7, (own, -side))
        return self.join(parts)


def _filler(text: str) -> Example:
    example = Example.unlabelled(text)
    example.label(TERM, 0, 0.2)
    example.label(OPINION, 0, 0.2)
    return example


def negated(sentence: Sentence, example: Example, rng: random.Random) -> Example | None:
    """An English sentence with its one opinion denied, where a rule can do that safely."""
    if len(sentence.opinions or []) != 1 or len(sentence.verdicts) != 1:
        return None
    [opinion] = sentence.opinions
    copula = COPULA.search(sentence.text[: opinion.start])
    words = sentence.text[opinion.start : opinion.end]
    if not (copula and opinion.sentiment and words.isalpha()) or NEGATION.search(sentence.text):
        return None
    denial = rng.choice([" not ", " not ", "n't ", " never ", " not at all ", " far from "])
    inserted = Example(denial, example.targets[[opinion.start] * len(denial)])
    flipped = example[: copula.end(1)] + inserted + example[opinion.start :]
    flipped.targets[:, POLARITY] = flipped.targets[:, POLARITY][:, ::-1].copy()
    return flipped


def retyped(example: Example, rng: random.Random) -> Example:
    """The example in one of the letter cases that people type in."""
    text, draw = example.text, rng.random()
    if draw < 0.1:
        text = text.lower()
    elif draw < 0.12:
        text = text.upper()
    elif draw < 0.2 and len(text) < 50:
        text = " ".join(word[:1].upper() + word[1:] for word in text.split(" "))
    elif draw < 0.9:
        text = text[:1].upper() + text[1:]
    return Example(text, example.targets) if len(text) == len(example.text) else example
