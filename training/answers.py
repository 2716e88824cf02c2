"""Fit the weights that tell an answer from other sentences: ``python -m training.answers DATA``.

It takes a few seconds. Run it again whenever the text vectors or `questions.features` change.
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
from whyrec.search.index import ReviewIndex
from whyrec.search.indexing import index_reviews
from whyrec.search.phrases import phrase_of
from whyrec.text.spans import SPAN_SCHEMA

# There are only 200 questions to learn from, so the weights are held close to equal.
INVERSE_REGULARISATION = 0.005


def examples(table: pl.DataFrame) -> pl.DataFrame:
    """Each sentence's `item` and `label`, then its features."""
    reviews = pl.concat([REVIEW_SCHEMA.to_frame(), as_reviews(table)], how="diagonal")
    index = ReviewIndex.of(reviews, index_reviews(reviews, SPAN_SCHEMA.to_frame()))
    parts = []
    for item, text, title in (
        table.select("item", "question", "product").unique().sort("item").rows()
    ):
        if not (question := phrase_of(text, "en")).words:
            continue
        matches, columns = questions.candidates(index, question, index.item_places[item], 1)
        sentences = matches.sentences[columns]
        features = questions.features(matches, columns, index.texts_of(sentences), title)
        marks = table.select("item", "label")[index.review_of[sentences]]
        parts.append(marks.with_columns(**features))
    return pl.concat(parts)


def threshold_for(found: pl.DataFrame) -> float:
    """The chance that best parts the questions that have an answer from those that have none.

    The accuracy is smoothed, or its highest point would follow the noise of so few questions.
    """
    best = found.group_by("item").agg(pl.max("label", "chance"))
    thresholds = np.arange(0.05, 0.95, 0.005)
    hits, false_alarms = (
        expit((best.filter(label=label)["chance"].to_numpy()[:, None] - thresholds) / 0.05).mean(0)
        for label in (2, 0)
    )
    print(f"smoothed balanced accuracy: {(1 + (hits - false_alarms).max()) / 2:.1%}")
    return float(thresholds[(hits - false_alarms).argmax()])


def main(data: Path) -> None:
    found = examples(epqa(data, "validation"))
    features = found.drop("item", "label")
    scaler = StandardScaler()
    scaled = scaler.fit_transform(features.to_numpy())
    model = LogisticRegression(C=INVERSE_REGULARISATION).fit(scaled, found["label"] == 2)
    slopes = model.coef_[0] / scaler.scale_
    weights = dict(zip(features.columns, slopes, strict=True))
    weights["intercept"] = model.intercept_[0] - slopes @ scaler.mean_
    weights["threshold"] = threshold_for(
        found.with_columns(chance=model.predict_proba(scaled)[:, 1])
    )
    text = json.dumps({name: round(float(w), 3) for name, w in weights.items()}, indent=2)
    questions.WEIGHTS_FILE.write_text(text + "\n", encoding="utf-8")
    print(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
