"""Readers for the sets that people labelled. Each gives sentences with the labels as published."""

import ast
import json
import re
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

from whyrec.text.sentences import sentence_places

# MEMD's Restaurant part is believed to be Yelp text, so it is read only to keep its sentences out.
MEMD_DOMAINS = ("Books", "Clothing", "Hotel", "Laptop")
DMASTE_DOMAINS = ("beauty", "book", "electronics", "fashion", "grocery", "home")
MABSA_DOMAINS = ("food", "laptop", "phone", "restaurant")
SENTIMENTS = {"neg": -1, "neu": 0, "pos": 1}
CLITIC = re.compile(r"n't|'(s|t|m|re|ve|ll|d)|[.,!?;:%)']+|[-.]\w+")


@dataclass(frozen=True)
class Span:
    start: int
    end: int
    sentiment: int
    category: str = ""
    target: str = ""
    """For an opinion, the words that it is about. Empty where the sentence names nothing."""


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


def _from_words(words: list[str], labels: list[tuple]) -> Sentence:
    """Each label is a term's and an opinion's first and last word, a sentiment and a category."""
    text, places = join_words(words)

    def place(first: int, last: int) -> tuple[int, int] | None:
        return (places[first][0], places[last][1]) if 0 <= first <= last < len(places) else None

    terms, opinions = {}, {}
    for term_words, opinion_words, sentiment, category in labels:
        term, opinion = place(*term_words), place(*opinion_words)
        if term:
            # A term with both praise and a complaint has no one side.
            agreed = term not in terms or terms[term].sentiment == sentiment
            terms[term] = Span(*term, sentiment if agreed else 0, category)
        if opinion:
            target = text[slice(*term)] if term else ""
            opinions.setdefault(opinion, Span(*opinion, sentiment, category, target))
    verdicts = [(category, sentiment) for *_, sentiment, category in labels]
    return Sentence(text, [*terms.values()], [*opinions.values()], verdicts)


def read_memd(data: Path, domain: str, part: str) -> list[Sentence]:
    rows = json.loads((data / "absa/memd" / domain / f"{part.title()}.json").read_text("utf-8"))
    return [
        _from_words(
            row["raw_words"].split(),
            [
                (
                    *((quad[k]["from"], quad[k]["to"] - 1) for k in ("aspect", "opinion")),
                    SENTIMENTS[quad["sentiment"].lower()],
                    quad["category"].lower(),
                )
                for quad in row["quadruples"]
            ],
        )
        for row in rows
    ]


def read_dmaste(data: Path, domain: str, part: str) -> list[Sentence]:
    """Whole reviews. A domain that has no such part gives none."""
    path = data / "absa/dmaste" / domain / f"{part}.txt"
    reviews = []
    for line in path.read_text("utf-8").splitlines() if path.exists() else []:
        words, triples, _ = line.split("####")
        labels = [
            ((term[0], term[-1]), (opinion[0], opinion[-1]), SENTIMENTS[sentiment.lower()], "")
            for term, opinion, sentiment in ast.literal_eval(triples)
        ]
        reviews.append(_from_words(words.split(), labels))
    return reviews


def split_review(review: Sentence) -> list[Sentence]:
    def within(spans: list[Span] | None, start: int, end: int) -> list[Span]:
        return [
            replace(span, start=span.start - start, end=min(span.end, end) - start)
            for span in spans or []
            if start <= span.start < end
        ]

    sentences = []
    for start, end in sentence_places(review.text):
        terms, opinions = within(review.terms, start, end), within(review.opinions, start, end)
        verdicts = [("", span.sentiment) for span in opinions]
        sentences.append(Sentence(review.text[start:end], terms, opinions, verdicts))
    return sentences


def read_mams(data: Path, part: str) -> list[Sentence]:
    path = data / "absa/mams" / f"{'val' if part == 'dev' else part}.xml"
    return [
        Sentence(
            row.findtext("text", ""),
            [
                Span(int(t.get("from")), int(t.get("to")), SENTIMENTS[t.get("polarity")[:3]])
                for t in row.iter("aspectTerm")
            ],
        )
        for row in ElementTree.parse(path).iter("sentence")
    ]


def _quoted_labels(path: Path) -> list[tuple[str, list[list[str]]]]:
    """The lines of a file whose labels quote their words, with the sentiment third."""
    rows = []
    for line in path.read_text("utf-8").strip().split("\n"):
        text, _, labels = line.partition("####")
        try:
            parsed = ast.literal_eval(labels)
        except (SyntaxError, ValueError):  # a few translated lines have broken quotation marks
            parsed = []
        rows.append((text, [label for label in parsed if label[2][:3].lower() in SENTIMENTS]))
    return rows


def _locate(text: str, words: str, sentiment: str, category: str, target: str = "") -> list[Span]:
    found = words.strip() and re.search(rf"(?<!\w){re.escape(words.strip())}(?!\w)", text, re.I)
    side = SENTIMENTS[sentiment[:3].lower()]
    return [Span(*found.span(), side, category.lower(), target)] if found else []


def read_oats(data: Path, part: str) -> list[Sentence]:
    """OATS's terms are mostly the product's name, and many are cut mid-word, so none is used."""
    sentences = []
    for words, quads in _quoted_labels(data / "absa/oats_food/quads" / f"{part}.txt"):
        text = join_words(words.split())[0]
        opinions = [
            span
            for term, category, side, opinion in quads
            for span in _locate(
                text, join_words(opinion.split())[0], side, category, term.replace("NULL", "")
            )
        ]
        verdicts = [(category, SENTIMENTS[side[:3]]) for _, category, side, _ in quads]
        sentences.append(Sentence(text, None, opinions, verdicts))
    return sentences


def _mabsa_lines(data: Path, domain: str, language: str, part: str) -> list[Sentence]:
    """Terms are None where one cannot be found in its sentence, as after a bad translation."""
    sentences = []
    for words, triples in _quoted_labels(data / "absa/mabsa" / domain / language / f"{part}.txt"):
        text = join_words(words.split())[0]
        found = [
            _locate(text, join_words(term.split())[0], side, category)
            for term, category, side in triples
            if term != "NULL"
        ]
        terms = [*{(t.start, t.end): t for [t] in found}.values()] if all(found) else None
        verdicts = [(c.lower(), SENTIMENTS[side[:3].lower()]) for _, c, side in triples]
        sentences.append(Sentence(text, terms, None, verdicts))
    return sentences


def read_mabsa(data: Path, domain: str, language: str, part: str) -> list[Sentence]:
    return [s for s in _mabsa_lines(data, domain, language, part) if s.terms is not None]


def read_mabsa_pairs(data: Path, domain: str, language: str) -> list[tuple[Sentence, Sentence]]:
    """Each English training sentence, with its translation."""
    both = (_mabsa_lines(data, domain, name, "train") for name in ("en", language))
    return [pair for pair in zip(*both, strict=True) if pair[1].terms is not None]


def read_pros_and_cons(data: Path, part: str) -> list[tuple[str, int]]:
    """Distinct lines, each with its side. Of every 20, one is for development and one for test."""
    lines: dict[str, tuple[str, int]] = {}
    for name, side in (("Pros", 1), ("Cons", -1)):
        text = (data / f"absa/liu/pros_cons/Integrated{name}.txt").read_text("utf-8", "replace")
        for line in re.findall(rf"<{name}>(.*?)</{name}>", text):
            lines.setdefault(fingerprint(line), (line.strip(), side))
    parts = ["dev", "test", *["train"] * 18]
    return [line for n, line in enumerate(lines.values()) if parts[n % 20] == part and line[0]]


def read_product_reviews(data: Path) -> dict[str, list[Sentence]]:
    """Each of Ding, Liu and Yu's nine products, with its sentences' verdicts by feature."""
    products = {}
    for path in sorted((data / "absa/liu/product_reviews_2").glob("*.txt")):
        rows = [line.split("##", 1) for line in path.read_text("utf-8").splitlines()]
        if path.stem != "README":
            products[path.stem] = [
                Sentence(
                    row[1].strip(),
                    None,
                    None,
                    [(f, int(s + "1")) for f, s in re.findall(r"([^,\[\]]+)\[([+-])", row[0])],
                )
                for row in rows
                if len(row) == 2
            ]
    return products


def agrees(sentence: Sentence, side: int, term: tuple[int, int] | None) -> bool:
    """Whether people gave this verdict: on that term if they marked it, or else in the sentence."""
    marked = [t for t in sentence.terms or [] if term and t.start < term[1] and term[0] < t.end]
    return side in ([t.sentiment for t in marked] or [given for _, given in sentence.verdicts])


def fingerprint(text: str) -> str:
    """What the copies of a sentence share, however each set tokenised it."""
    return re.sub(r"\W+", "", text.lower())


@cache
def barred(data: Path) -> frozenset[str]:
    """The fingerprints of every development or test sentence, and of MEMD's Restaurant part."""
    sentences = [s for p in ("train", "dev", "test") for s in read_memd(data, "Restaurant", p)]
    for part in ("dev", "test"):
        sentences += read_mams(data, part) + read_oats(data, part)
        sentences += [s for domain in MEMD_DOMAINS for s in read_memd(data, domain, part)]
        sentences += [s for d in MABSA_DOMAINS for s in read_mabsa(data, d, "en", part)]
        reviews = [review for d in DMASTE_DOMAINS for review in read_dmaste(data, d, part)]
        sentences += [s for review in reviews for s in split_review(review)]
    return frozenset(fingerprint(sentence.text) for sentence in sentences)


def usable(data: Path, text: str) -> bool:
    return fingerprint(text) not in barred(data) and "yelp" not in text.lower()
