"""The shipped tagger: one pass over each sentence finds its terms, opinions and their sides."""

import hashlib
import json
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from whyrec.text.decoding import Findings, Words, decode
from whyrec.text.language import LANGUAGES, sentence_languages
from whyrec.text.network import logits_of
from whyrec.text.sentences import sentence_places
from whyrec.text.tokens import ASSETS, tokenize, tokenizer

# A span is a term, or an opinion with the stretch of words around it, which may imply an aspect.
SPAN = np.dtype(
    [
        ("quote_start", "<i4"),
        ("quote_end", "<i4"),
        ("start", "<i4"),
        ("end", "<i4"),
        ("opinion_start", "<i4"),  # -1 for a term on which no opinion's words were found
        ("opinion_end", "<i4"),
        ("is_term", "?"),
        ("sentiment", "i1"),
        ("percent_sure", "u1"),
        ("percent_relevant", "u1"),
        ("language", "u1"),  # a place in LANGUAGES, or UNREAD
    ]
)
Spans = NDArray[np.void]
# A review that is wholly in other languages has one empty span, with this language.
UNREAD = len(LANGUAGES)

MODELS = ("english", "multilingual")
ARTICLES = {
    "english": "the a an",
    "multilingual": "the der die das el la los las un una le les l une de het een o a os as",
}
# Raise this when a change to the code alters the spans, so that cached ones are not used.
DECODER_VERSION = 3
# A verdict less likely than this to be about the product is none: its term is only named.
LEAST_RELEVANCE = 0.25
# A verdict that has no term, and is less sure than this, is not kept.
LEAST_CONFIDENCE = 0.4


@cache
def version() -> str:
    digest = hashlib.sha256(str(DECODER_VERSION).encode())
    files = [f"{model}.{ending}" for model in MODELS for ending in ("onnx", "json")]
    for name in (*files, "calibration.json"):
        digest.update((ASSETS / name).read_bytes())
    return digest.hexdigest()[:16]


def tag(reviews: list[str]) -> list[Spans]:
    """The spans of each plain review. They depend on that review alone. Safe in threads."""
    places = [(n, *place) for n, review in enumerate(reviews) for place in sentence_places(review)]
    owners, starts, ends = np.array(places, np.int64).reshape(-1, 3).T
    sentences = [reviews[owner][start:end] for owner, start, end in places]
    languages = sentence_languages(sentences, owners)

    _, openings = np.unique(owners, return_index=True)
    unread = openings[~np.isin(owners[openings], owners[languages != UNREAD])]
    parts = [(unread, np.zeros(len(unread), SPAN))]
    groups = languages == 0, (languages > 0) & (languages != UNREAD)
    for model, chosen in zip(MODELS, map(np.flatnonzero, groups), strict=True):
        if len(chosen):
            within, found = _spans([sentences[i] for i in chosen], model)
            parts.append((chosen[within], found))
    sentence, spans = (np.concatenate(part) for part in zip(*parts, strict=True))
    order = np.argsort(sentence, kind="stable")
    sentence, spans = sentence[order], spans[order]
    spans["quote_start"], spans["quote_end"] = starts[sentence], ends[sentence]
    spans["language"] = languages[sentence]
    cuts = np.searchsorted(owners[sentence], np.arange(len(reviews) + 1)).tolist()
    return [spans[first:stop] for first, stop in pairwise(cuts)]


def read(sentences: list[str], model: str) -> Words:
    # The multilingual vocabulary has few pieces in capitals.
    typed = [s.lower() if s.isupper() and len(s.lower()) == len(s) else s for s in sentences]
    tokens = tokenize(typed, model)
    return Words.of(tokens, logits_of(tokens, model), _articles(model))


@cache
def _articles(model: str) -> list[int]:
    words = [*ARTICLES[model].split(), *ARTICLES[model].title().split()]
    encodings = tokenizer(model).encode_batch(words, add_special_tokens=False)
    return [encoding.ids[0] for encoding in encodings if len(encoding) == 1]


def evidence(found: Findings) -> NDArray[np.float64]:
    """The numbers that a verdict's confidence is a logistic function of, a row for each."""
    chances = np.clip([found.side_chance, found.opinion_chance, found.relevance], 0.02, 0.998)
    return np.vstack(
        [np.log(chances / (1 - chances)), found.sentiment < 0, np.ones(len(chances.T))]
    ).T


@cache
def _calibration() -> dict[str, list[list[float]]]:
    """For each model, the weights of `evidence` for an opinion and for a term."""
    return dict(json.loads((ASSETS / "calibration.json").read_text("utf-8")))


def _spans(sentences: list[str], model: str) -> tuple[NDArray[np.int64], Spans]:
    """Spans in order, with each one's sentence."""
    words = read(sentences, model)
    found = decode(words)
    weights = np.array(_calibration()[model])[found.is_term.astype(np.int64)]
    confidence = 1 / (1 + np.exp(-(evidence(found) * weights).sum(1)))
    is_verdict = (found.sentiment != 0) & (found.relevance >= LEAST_RELEVANCE)
    is_voiced = is_verdict & (found.opinion_first >= 0)

    spans = np.zeros(len(found.first), SPAN)
    spans["start"], spans["end"] = words.starts[found.first], words.ends[found.last]
    spans["opinion_start"] = np.where(is_voiced, words.starts[found.opinion_first], -1)
    spans["opinion_end"] = np.where(is_voiced, words.ends[found.opinion_last], -1)
    spans["is_term"], spans["sentiment"] = found.is_term, found.sentiment * is_verdict
    no_verdict = np.where(found.sentiment == 0, found.side_chance, 1 - found.relevance)
    spans["percent_sure"] = np.round(100 * np.where(is_verdict, confidence, no_verdict))
    spans["percent_relevant"] = np.round(100 * found.relevance)
    kept = found.is_term | (is_verdict & (confidence >= LEAST_CONFIDENCE))
    return words.sentence[found.first][kept], spans[kept]
