"""Score sentences as answers, by the two logistic models that `training/answers.py` fits.

The first reads words, in any language. The second also has the English encoder's features, and
there is time to give it only the first one's best sentences.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np

from whyrec.explain.vocabulary import language_of
from whyrec.search.answer_features import Features, context_features, word_features
from whyrec.search.encoder import Encoding, encode
from whyrec.search.index import Floats, Ints
from whyrec.search.matches import Matches
from whyrec.search.words import tokens_of

WEIGHTS_FILE = Path(__file__).with_name("answer_weights.json")
# The encoder stops once it has read this many word pieces, which is about ten sentences.
PIECES_ENCODED = 240
TITLE_CHARACTERS = 120
# Both models learnt from English alone, and underrate an answer in another language by this much.
ACROSS_LANGUAGES = 0.8


def answer_scores(matches: Matches, columns: Ints, texts: list[str], title: str | None) -> Floats:
    """The higher the likelier to answer. From 0 on, a sentence is taken for an answer."""
    question, features = matches.phrase, word_features(matches, columns, texts, title)
    scores = _scores("words", features)
    languages = np.array([language_of(tokens_of(text), question.language) for text in texts])
    scores[languages != question.language] += ACROSS_LANGUAGES
    order = np.argsort(-scores, kind="stable")
    english = order[languages[order] == "en"].tolist()
    if question.language != "en" or not english:
        return scores
    asked, titled = encode(question.text), encode_title(title)
    encodings = _encode_first([texts[n] for n in english], len(asked.weights) + len(titled.weights))
    read, unread = english[: len(encodings)], english[len(encodings) :]
    features = {name: values[read] for name, values in features.items()}
    rescored = _scores("context", features | context_features(asked, encodings, titled))
    # Words that misled in the best sentences are likely to mislead as much in the rest.
    scores[unread] += (rescored - scores[read]).mean()
    scores[read] = rescored
    return scores


def encode_title(title: str | None) -> Encoding:
    return encode((title or "")[:TITLE_CHARACTERS])


def _encode_first(texts: list[str], pieces_read: int) -> list[Encoding]:
    encodings = []
    for text in texts:
        encodings.append(encode(text))
        # Even an empty text costs the two marks that open and close it.
        pieces_read += len(encodings[-1].weights) + 2
        if pieces_read >= PIECES_ENCODED:
            break
    return encodings


def _scores(model: str, features: Features) -> Floats:
    weights = dict(_weights()[model])
    intercept = weights.pop("intercept")
    return np.asarray(intercept + sum(weight * features[name] for name, weight in weights.items()))


@cache
def _weights() -> dict[str, dict[str, float]]:
    return dict(json.loads(WEIGHTS_FILE.read_bytes()))
