"""A light classifier that learns an LLM's labels from some reviews, and labels the rest."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from whyrec import progress
from whyrec.text.llm.claims import Span
from whyrec.text.sentences import split_sentences
from whyrec.text.vectors import embed

HELD_OUT_EVERY = 5
INVERSE_PENALTY = 10.0
HASHED_FEATURES = 2**16
BATCH_REVIEWS = 5000

Labels = Mapping[str, list[Span]]


class Classifier:
    """Labels sentences if the LLM gave quotes, and otherwise whole reviews, with no sentiment."""

    def __init__(
        self, texts: Mapping[str, str], labels: Labels, aspects: Sequence[str], *, quoted: bool
    ) -> None:
        self._aspects, self._quoted = aspects, quoted
        owners, units = self._units(texts, list(labels))
        self._words = make_pipeline(
            HashingVectorizer(
                ngram_range=(1, 2), n_features=HASHED_FEATURES, alternate_sign=False, norm=None
            ),
            TfidfTransformer(sublinear_tf=True),
        ).fit(units)
        features = self._features(units)
        signs = {
            (unit, aspects.index(span.aspect)): span.sentiment
            for unit, (owner, text) in enumerate(zip(owners, units, strict=True))
            for span in labels[owner]
            if span.quote is None or span.quote == text or text in split_sentences(span.quote)
        }
        rows, columns = np.array(list(signs), int).reshape(-1, 2).T
        present = np.zeros((len(units), len(aspects)), bool)
        present[rows, columns] = True
        self._presence = [_fitted(features, column) for column in present.T]
        self._sentiment = (
            _fitted(self._crossed(features[rows], columns), np.array(list(signs.values())))
            if signs
            else None
        )

    def label(self, texts: Mapping[str, str], keys: Sequence[str]) -> dict[str, list[Span]]:
        labels: dict[str, list[Span]] = {key: [] for key in keys}
        with progress.task("Labelling with the classifier", len(keys)) as advance:
            for first in range(0, len(keys), BATCH_REVIEWS):
                batch = keys[first : first + BATCH_REVIEWS]
                owners, units = self._units(texts, batch)
                for unit, span in self._spans(units):
                    labels[owners[unit]].append(span)
                advance(len(batch))
        return labels

    def _spans(self, units: list[str]) -> list[tuple[int, Span]]:
        features = self._features(units)
        chances = np.column_stack(
            [model.predict_proba(features) @ model.classes_ for model in self._presence]
        )
        rows, columns = np.nonzero(chances > 0.5)
        if self._sentiment is None or not len(rows):
            return []
        signs = self._sentiment.predict(self._crossed(features[rows], columns))
        spans = []
        for row, column, sign in zip(rows.tolist(), columns.tolist(), signs.tolist(), strict=True):
            quote, chance = units[row] if self._quoted else None, float(chances[row, column])
            spans.append((row, Span(self._aspects[column], sign, quote, confidence=chance)))
        return spans

    def _units(self, texts: Mapping[str, str], keys: Sequence[str]) -> tuple[list[str], list[str]]:
        pairs = [
            (key, unit)
            for key in keys
            for unit in (split_sentences(texts[key]) if self._quoted else [texts[key]])
        ]
        return [key for key, _ in pairs], [unit for _, unit in pairs]

    def _features(self, units: list[str]) -> Any:
        return sparse.hstack([self._words.transform(units), sparse.csr_array(embed(units))], "csr")

    def _crossed(self, features: Any, aspects: NDArray[np.integer]) -> Any:
        """A shared copy and one for the aspect: "cheap" praises a price and faults a build."""
        own = [
            sparse.diags_array(1.0 * (aspects == a)) @ features for a in range(len(self._aspects))
        ]
        return sparse.hstack([features, *own], "csr")


def _fitted(features: Any, targets: NDArray[Any]) -> Any:
    if len(np.unique(targets)) == 1:
        return DummyClassifier().fit(features, targets)
    # The same as `C=INVERSE_PENALTY`, which scikit-learn 1.10 deprecates for a name that 1.6 lacks.
    weights = np.full(len(targets), INVERSE_PENALTY)
    return LogisticRegression(max_iter=1000).fit(features, targets, sample_weight=weights)


def agreement(
    texts: Mapping[str, str], labels: Labels, aspects: Sequence[str], *, quoted: bool
) -> str:
    """Train without a fifth of the LLM's labels, and say how well those are matched."""
    held_out = list(labels)[::HELD_OUT_EVERY]
    hidden = set(held_out)
    seen = {key: spans for key, spans in labels.items() if key not in hidden}
    ours = _verdicts(Classifier(texts, seen, aspects, quoted=quoted).label(texts, held_out))
    theirs = _verdicts({key: labels[key] for key in held_out})
    both = ours.keys() & theirs.keys()
    line = (
        f"Against the LLM on {len(held_out):,} held-out reviews, its recall of aspects is "
        f"{_share(len(both), len(theirs))} and its precision {_share(len(both), len(ours))}."
    )
    same = sum(ours[pair] == theirs[pair] for pair in both)
    return f"{line} The sentiment agrees on {_share(same, len(both))}." if quoted else line


def _verdicts(labels: Labels) -> dict[tuple[str, str], int]:
    """The net sign of each aspect in each review."""
    totals: Counter[tuple[str, str]] = Counter()
    for key, spans in labels.items():
        for span in spans:
            totals[key, span.aspect] += span.sentiment
    return {pair: int(np.sign(total)) for pair, total in totals.items()}


def _share(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,}" + (f" ({part / whole:.0%})" if whole else "")
