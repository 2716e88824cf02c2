"""Fit the weights that tell an answer from other sentences: ``python -m training.answers DATA``.

It takes a few seconds. Run it again whenever the text vectors, the encoder or the features change.
It learns from the validation part of ePQA alone.
"""

import json
import sys
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from benchmarks.search_data import as_reviews, epqa
from whyrec.data.corpus import REVIEW_SCHEMA
from whyrec.search import questions
from whyrec.search.answer_features import context_features, word_features
from whyrec.search.answer_ranking import WEIGHTS_FILE, encode_title
from whyrec.search.encoder import encode
from whyrec.search.index import ReviewIndex
from whyrec.search.indexing import index_reviews
from whyrec.search.phrases import phrase_of
from whyrec.text.spans import SPAN_SCHEMA

# There are only 200 questions to learn from, so the weights are held close to equal.
INVERSE_REGULARISATION = 0.005
# The encoder's features do the work of these, and the second model is better without them.
SUPERSEDED = ["cosine", "cosine_of_terms", "cosine_by_word", "exact_coverage", "words_matched"]


def examples(table: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """For each model: each sentence's `item` and `label`, then its features."""
    reviews = pl.concat([REVIEW_SCHEMA.to_frame(), as_reviews(table)], how="diagonal")
    index = ReviewIndex.of(reviews, index_reviews(reviews, SPAN_SCHEMA.to_frame()))
    parts = {"words": [], "context": []}
    for item, text, title in (
        table.select("item", "question", "product").unique().sort("item").rows()
    ):
        if not (question := phrase_of(text, "en")).words:
            continue
        matches, columns = questions.candidates(index, question, index.item_places[item], 1)
        sentences = matches.sentences[columns]
        texts, marks = (
            index.texts_of(sentences),
            table[index.review_of[sentences], ["item", "label"]],
        )
        by_words = marks.with_columns(**word_features(matches, columns, texts, title))
        in_context = context_features(encode(text), [*map(encode, texts)], encode_title(title))
        parts["words"].append(by_words)
        parts["context"].append(by_words.drop(SUPERSEDED).with_columns(**in_context))
    return {model: pl.concat(tables, how="vertical_relaxed") for model, tables in parts.items()}


def threshold_for(scored: pl.DataFrame) -> float:
    """The score that best parts the questions that have an answer from those that have none.

    The accuracy is smoothed, or its highest point would follow the noise of so few questions.
    """
    best = scored.group_by("item").agg(pl.max("label", "score"))
    thresholds = np.arange(-3, 3, 0.02)
    hits, false_alarms = (
        expit((best.filter(label=label)["score"].to_numpy()[:, None] - thresholds) / 0.2).mean(0)
        for label in (2, 0)
    )
    print(f"smoothed balanced accuracy: {(1 + (hits - false_alarms).max()) / 2:.1%}")
    return float(thresholds[(hits - false_alarms).argmax()])


def fitted_weights(table: pl.DataFrame) -> dict[str, float]:
    """The intercept is moved so that the threshold for an answer is a score of 0."""
    features, scaler = table.drop("item", "label"), StandardScaler()
    scaled = scaler.fit_transform(features.to_numpy())
    # A sentence that only helps, whose label is 1, counts half as an answer and half as none.
    shares = table["label"].to_numpy() / 2
    model = LogisticRegression(C=INVERSE_REGULARISATION).fit(
        np.r_[scaled, scaled], np.repeat([1, 0], len(scaled)), np.r_[shares, 1 - shares]
    )
    slopes = model.coef_[0] / scaler.scale_
    threshold = threshold_for(table.with_columns(score=model.decision_function(scaled)))
    weights = dict(zip(features.columns, slopes, strict=True))
    weights["intercept"] = model.intercept_[0] - slopes @ scaler.mean_ - threshold
    return {name: round(float(weight), 3) for name, weight in weights.items()}


def main(data: Path) -> None:
    tables = examples(epqa(data, "validation"))
    text = json.dumps({model: fitted_weights(table) for model, table in tables.items()}, indent=2)
    WEIGHTS_FILE.write_text(text + "\n", encoding="utf-8")
    print(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
