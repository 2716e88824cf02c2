"""Which of one product's sentences answer a question, and whether any does."""

from itertools import islice

import numpy as np

from whyrec.explain.results import Quote
from whyrec.search.answer_ranking import answer_scores
from whyrec.search.index import Ints, Mask, ReviewIndex
from whyrec.search.kinds import Kinds
from whyrec.search.matches import Matches
from whyrec.search.matching import match, with_paraphrases
from whyrec.search.needs import Evidence
from whyrec.search.phrases import Phrase, as_complaints
from whyrec.search.quoting import Quoter
from whyrec.search.results import Answer, ProductAnswer
from whyrec.search.words import grammar

# This many of the best keyword matches are read closely.
CANDIDATES = 40
# However alike they read, a sentence with less of the question than this does not answer it.
LEAST_COVERAGE = 0.15
WHOLE_COVERAGE = 0.85
QUOTES_A_PRODUCT = 2


def answer(index: ReviewIndex, question: Phrase, item: str, k: int, quoter: Quoter) -> Answer:
    result = Answer(question.text, item)
    if not question.words or (place := index.item_places.get(item)) is None:
        return result
    matches, columns = candidates(index, question, place, k)
    if not len(columns):
        return result
    texts = index.texts_of(matches.sentences[columns])
    scores = answer_scores(matches, columns, texts, quoter.title_of(item))
    # A heading, such as "Controls", has all of a question's words and says nothing.
    is_heading = (matches.sentiment[columns] == 0) & [len(text.split()) < 3 for text in texts]
    scores[is_heading] = -np.inf
    order = np.argsort(-scores, kind="stable")
    columns = columns[order]
    answers = (scores[order] >= 0) & (matches.coverage[columns] >= LEAST_COVERAGE)

    def quoted(chosen: Ints) -> list[Quote]:
        return list(islice(quoter.quotes(matches.sentences[chosen], matches.sentiment[chosen]), k))

    result.answered = bool(quoted(columns[answers]))
    if not result.answered:
        result.quotes = quoted(columns)
        return result
    # Once the reviews are known to answer, a sentence with all the question's words speaks to it.
    # Of those that were not scored, so does one with as much of it as any that was.
    counted = matches.coverage >= max(matches.least_coverage, matches.coverage[columns].min())
    counted[columns] = answers | (matches.coverage[columns] >= WHOLE_COVERAGE) & ~is_heading[order]
    result.quotes = quoted(columns[counted[columns]])
    _count_leanings(result, index, matches.sentences[counted], matches.sentiment[counted])
    return result


def answer_for_shop(
    index: ReviewIndex, listings: ReviewIndex, question: Phrase, shown: Mask, k: int, quoter: Quoter
) -> Answer:
    """The products of which it is said most, among those that `shown` marks."""
    result = Answer(question.text, None)
    if not question.words:
        return result
    of_kind, question = Kinds(index, listings).in_question(question)
    if of_kind:
        shown = shown & index.mask_of(of_kind)
    lists = grammar(question.language)
    for blaming in (lists.blame, lists.blame | lists.failures):
        matches = with_paraphrases(index, match(index, as_complaints(question, blaming)))
        evidence = Evidence(index, matches)
        saying, denying = evidence.counts
        # The count leads, and its share of the product's reviews tempers it.
        strength = (saying - denying / 2) / np.sqrt(index.review_counts + 1)
        if len(listed := np.flatnonzero(shown & (strength > 0))):
            break
    for place in listed[np.argsort(-strength[listed], kind="stable")][:k].tolist():
        item = index.item_ids[place]
        quotes = evidence.quotes(place, 1, quoter, QUOTES_A_PRODUCT)
        for quote in quotes:
            quote.aspect, quote.sentiment = "", 1 if matches.is_desirable else -1
        counts = int(saying[place]), int(denying[place]), int(index.review_counts[place])
        result.products.append(ProductAnswer(item, quoter.title_of(item), *counts, quotes))
    result.quotes = [product.quotes[0] for product in result.products if product.quotes]
    result.answered = bool(result.products)
    counted = evidence.is_counted & shown[index.item_of[index.review_of[matches.sentences]]]
    _count_leanings(result, index, matches.sentences[counted], matches.sentiment[counted])
    return result


def candidates(index: ReviewIndex, question: Phrase, item: int, k: int) -> tuple[Matches, Ints]:
    """An item's matches, and the columns of those that are worth reading closely."""
    count = max(CANDIDATES, 2 * k)
    matches = match(index, question, item, also=index.sentences_of(item, count))
    merit = matches.coverage * (1 + matches.prominence / 4)
    return matches, np.argsort(-merit, kind="stable")[:count]


def _count_leanings(result: Answer, index: ReviewIndex, sentences: Ints, signs: Ints) -> None:
    reviews, places = np.unique(index.review_of[sentences], return_inverse=True)
    leanings = np.bincount(places, signs, len(reviews))
    result.reviews = len(reviews)
    result.praise, result.complaints = int((leanings > 0).sum()), int((leanings < 0).sum())
