"""Which of one product's sentences answer a question, and whether any does."""

import json
from collections.abc import Iterator
from functools import cache
from itertools import chain, islice, pairwise
from pathlib import Path

import numpy as np
from scipy.special import expit

from whyrec.explain.results import Quote
from whyrec.search import words
from whyrec.search.index import Floats, Ints, Mask, ReviewIndex
from whyrec.search.matches import Matches
from whyrec.search.matching import CHARACTERS_READ, match, with_paraphrases
from whyrec.search.needs import Evidence
from whyrec.search.phrases import Phrase, without_kind
from whyrec.search.quoting import Quoter
from whyrec.search.results import Answer, ProductAnswer
from whyrec.search.stand_ins import TRANSLATION
from whyrec.search.words import LANGUAGES, grammar
from whyrec.text.vectors import embed

WEIGHTS_FILE = Path(__file__).with_name("answer_weights.json")
# This many of the best keyword matches are read closely.
CANDIDATES = 40
# However alike they read, a sentence with less of the question than this does not answer it.
LEAST_COVERAGE = 0.15
# A product is of a kind, such as "tents", if its listing or this share of its reviews say so.
KIND_SHARE = 0.1
QUOTES_A_PRODUCT = 2


def answer(index: ReviewIndex, question: Phrase, item: str, k: int, quoter: Quoter) -> Answer:
    result = Answer(question.text, item)
    if not question.words or (place := index.item_places.get(item)) is None:
        return result
    matches, columns = candidates(index, question, place, k)
    if not len(columns):
        return result
    texts = index.texts_of(matches.sentences[columns])
    chances = chances_of(features(matches, columns, texts, quoter.title_of(item)))
    # A heading, such as "Controls", has all of a question's words and says nothing.
    chances *= (matches.sentiment[columns] != 0) | [len(text.split()) > 2 for text in texts]
    order = np.argsort(-chances, kind="stable")
    columns, chances = columns[order], chances[order]
    answers = (chances >= _weights()["threshold"]) & (matches.coverage[columns] >= LEAST_COVERAGE)

    def quoted(chosen: Ints) -> Iterator[Quote]:
        return quoter.quotes(matches.sentences[chosen], matches.sentiment[chosen])

    result.quotes = list(islice(quoted(columns[answers]), k))
    result.answered = bool(result.quotes)
    if not result.answered:
        result.quotes = list(islice(quoted(columns), k))
        return result
    # Sentences that were not read closely count if they have most of the question.
    counted = matches.coverage >= max(matches.least_coverage, matches.coverage[columns].min())
    counted[columns] = answers
    _count_leanings(result, index, matches.sentences[counted], matches.sentiment[counted])
    return result


def answer_for_shop(
    index: ReviewIndex, listings: ReviewIndex, question: Phrase, shown: Mask, k: int, quoter: Quoter
) -> Answer:
    """The products of which it is said most, among those that `shown` marks."""
    result = Answer(question.text, None)
    if not question.words:
        return result
    question, kind = without_kind(question)
    if kind is not None and (of_kind := _are_of_kind(index, listings, kind)).any():
        shown = shown & of_kind
    evidence = Evidence(index, matches := with_paraphrases(index, match(index, question)))
    saying, denying = evidence.counts
    # The count leads, and its share of the product's reviews tempers it.
    strength = (saying - denying / 2) / np.sqrt(index.review_counts + 1)
    listed = np.flatnonzero(shown & (strength > 0))
    for place in listed[np.argsort(-strength[listed], kind="stable")][:k].tolist():
        item = index.item_ids[place]
        quotes = evidence.quotes(place, 1, quoter, QUOTES_A_PRODUCT)
        for quote in quotes:
            quote.aspect, quote.sentiment = "", 1 if matches.is_desirable else -1
        counts = int(saying[place]), int(denying[place]), int(index.review_counts[place])
        result.products.append(ProductAnswer(item, quoter.title_of(item), *counts, quotes))
    result.quotes = [product.quotes[0] for product in result.products if product.quotes]
    result.answered = bool(result.products)
    counted = matches.is_on_topic & shown[index.item_of[index.review_of[matches.sentences]]]
    _count_leanings(result, index, matches.sentences[counted], matches.sentiment[counted])
    return result


def candidates(index: ReviewIndex, question: Phrase, item: int, k: int) -> tuple[Matches, Ints]:
    """An item's matches, and the columns of those that are worth reading closely."""
    count = max(CANDIDATES, 2 * k)
    matches = match(index, question, item, also=index.sentences_of(item, count))
    merit = matches.coverage * (1 + matches.prominence / 4)
    return matches, np.argsort(-merit, kind="stable")[:count]


def features(
    matches: Matches, columns: Ints, texts: list[str], title: str | None
) -> dict[str, Floats]:
    """What tells an answer from a sentence that only shares words with the question."""
    question, language = matches.phrase, matches.phrase.language
    asked = [word.text for word in question.words]
    texts = [text[:CHARACTERS_READ] for text in texts]
    tokens = [words.tokens_of(text) for text in texts]
    grammatical = _grammatical_words()
    terms = [[t for t in each if t not in grammatical and t.isalnum()] or [""] for each in tokens]
    distinct = {term: place for place, term in enumerate(dict.fromkeys(chain(*terms)))}
    vectors = embed([question.text, " ".join(asked), *asked, *texts, *distinct])
    whole, of_asked, of_texts, of_terms = np.split(vectors, np.cumsum([2, len(asked), len(texts)]))
    nearest = (of_terms @ of_asked.T).max(axis=1)
    likeness = matches.likeness[: len(asked), columns]
    # Every review of a kettle may say "kettle", so the title's words say little.
    titled = {words.stem_of(token, language) for token in words.tokens_of(title or "")}
    own = matches.weights * [0.3 if words.stem_of(w, language) in titled else 1 for w in asked]
    pairs = _stem_pairs(words.tokens_of(question.text), language)
    wants_number = bool(grammar(language).amounts.search(question.text))
    found = {
        "cosine": of_texts @ whole[0],
        "cosine_of_terms": of_texts @ whole[1],
        "cosine_by_word": matches.weights @ of_asked @ of_texts.T,
        "focus": [nearest[[distinct[term] for term in each]].mean() for each in terms],
        "exact_coverage": matches.weights @ (likeness >= TRANSLATION),
        "coverage_beyond_title": own @ likeness / own.sum(),
        "words_matched": np.log1p(likeness.sum(axis=0)),
        "last_word": likeness[-1],
        "word_pairs": [len(pairs & _stem_pairs(t, language)) / (len(pairs) or 1) for t in tokens],
        "gives_number": [wants_number and any(map(str.isdigit, text)) for text in texts],
        "is_short": [len(each) < 7 for each in tokens],
        "is_question": [text.endswith("?") for text in texts],
    }
    return {name: np.asarray(values, np.float64) for name, values in found.items()}


def chances_of(found: dict[str, Floats]) -> Floats:
    """The chance that each sentence answers, by the logistic model of `training/answers.py`."""
    weights = _weights()
    return np.asarray(expit(weights["intercept"] + sum(weights[n] * x for n, x in found.items())))


def _are_of_kind(index: ReviewIndex, listings: ReviewIndex, kind: Phrase) -> Mask:
    def naming(texts: ReviewIndex) -> Ints:
        matches = match(texts, kind)
        return texts.count_reviews(matches.sentences[matches.coverage >= TRANSLATION])

    is_listed = index.item_ids.is_in(listings.item_ids.filter(naming(listings) > 0).implode())
    return np.asarray(is_listed.to_numpy() | (naming(index) > KIND_SHARE * index.review_counts))


def _count_leanings(result: Answer, index: ReviewIndex, sentences: Ints, signs: Ints) -> None:
    reviews, places = np.unique(index.review_of[sentences], return_inverse=True)
    leanings = np.bincount(places, signs, len(reviews))
    result.reviews = len(reviews)
    result.praise, result.complaints = int((leanings > 0).sum()), int((leanings < 0).sum())


def _stem_pairs(tokens: list[str], language: str) -> set[tuple[str, str]]:
    return set(pairwise(words.stem_of(token, language) for token in tokens))


@cache
def _weights() -> dict[str, float]:
    weights: dict[str, float] = json.loads(WEIGHTS_FILE.read_bytes())
    return weights


@cache
def _grammatical_words() -> frozenset[str]:
    lists = [grammar(language) for language in LANGUAGES]
    return frozenset().union(*(each.stop_words | each.negators for each in lists))
