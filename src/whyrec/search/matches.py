"""The sentences that match a phrase: how much of it each has, and whether it agrees."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from whyrec.search.index import Floats, Ints, Mask
from whyrec.search.phrases import Phrase
from whyrec.search.postings import is_negated, sentiment_of

# How much of a phrase a sentence must have to speak of it, by the phrase's number of words.
LEAST_COVERAGE = {1: 0.45, 2: 0.55, 3: 0.5, 5: 0.4}
# A word is much used from this many sentences, and a near synonym has this likeness.
MUCH_USED, NEAR_SYNONYM = 30, 0.7
# A word whose tone is below this names a fault.
FAULT_TONE = -0.25
# Two words of like meaning are opposites if their tones have unlike signs and are this far apart.
OPPOSITE_TONES = 0.6


@dataclass(frozen=True, eq=False)
class Matches:
    """The tables have a column for each sentence and a row for each of the phrase's words.

    In a phrase of several words, a last row has the words that mean the whole phrase.
    """

    phrase: Phrase
    sentences: Ints
    weights: Floats
    """Each word's share of the phrase's meaning, which is greater for a rare word."""
    likeness: Floats
    """1 where the sentence has the word itself, less for a synonym, and 0 for neither."""
    percents: Floats
    uses: NDArray[np.uint8]
    tones: Floats
    """How reviewers usually feel when they use the matched word, from -1 to 1."""
    tone: float
    """The same for the phrase's own words."""
    paraphrase: Floats | float = 0.0
    """The coverage that a sentence has earned by meaning the phrase in other words."""

    @cached_property
    def coverage(self) -> Floats:
        """How much of the phrase each sentence has, from 0 to 1."""
        count = len(self.weights)
        by_words = self.weights @ self.likeness[:count]
        by_one_word = self.likeness[count:].max(axis=0, initial=0)
        return np.asarray(np.maximum(np.maximum(by_words, by_one_word), self.paraphrase))

    @cached_property
    def least_coverage(self) -> float:
        return float(np.interp(len(self.weights), [*LEAST_COVERAGE], [*LEAST_COVERAGE.values()]))

    @cached_property
    def is_on_topic(self) -> Mask:
        """Where a single word is itself much used, only its near synonyms and opposites count."""
        on_topic = self.coverage >= self.least_coverage
        if len(self.weights) == 1 and np.count_nonzero(self.coverage == 1) >= MUCH_USED:
            on_topic &= (self.coverage >= NEAR_SYNONYM) | self._is_opposite
        return on_topic

    @cached_property
    def prominence(self) -> Floats:
        """BM25's weight of the match: above 1 in a short sentence, and below it in a long one."""
        return np.asarray(self._of_key_word(self.percents) / 100)

    @cached_property
    def sentiment(self) -> NDArray[np.int8]:
        """The tagger's verdict nearest to the match, or 0."""
        return sentiment_of(self._of_key_word(self.uses))

    @cached_property
    def is_negated(self) -> Mask:
        return is_negated(self._of_key_word(self.uses))

    @property
    def is_desirable(self) -> bool:
        """Whether a reviewer who says the phrase is pleased: "light" and "never leaks"."""
        return self._names_fault == self.phrase.negated and not self.phrase.asks_for_complaints

    @property
    def _names_fault(self) -> bool:
        """Whoever wishes for a "zip" wants a good one, however often the shop's zips fail."""
        phrase = self.phrase
        is_wanted = (phrase.is_wish or phrase.asks_for_quality) and not phrase.negated
        # What is asked about or denied is taken for a fault unless reviewers use it as praise.
        return self.tone < 0 and not is_wanted

    @cached_property
    def stance(self) -> NDArray[np.int8]:
        """1 where a sentence says what the phrase says, -1 for the opposite, and 0 if unclear."""
        if self.phrase.asks_for_complaints:
            return -self.sentiment
        negated = self.is_negated
        exact = self._of_key_word(self.likeness) == 1
        literal = np.where((negated == self.phrase.negated) != self._is_opposite, 1, -1)
        if self._names_fault and not self.phrase.negated:
            # A pleased reviewer who names a fault is seldom saying that the product has it.
            return np.where((self.sentiment > 0) & (literal > 0), 0, literal).astype(np.int8)
        if not self.is_desirable:
            return literal.astype(np.int8)
        is_verbatim_denial = exact & negated & self.phrase.negated
        judged = (self.sentiment != 0) & ~is_verbatim_denial
        return np.where(judged, self.sentiment, literal).astype(np.int8)

    @cached_property
    def _is_opposite(self) -> Mask:
        """Word vectors put opposites side by side, but "quiet" and "noisy" differ in tone."""
        tones, is_synonym = self._of_key_word(self.tones), self._of_key_word(self.likeness) < 1
        apart = (tones * self.tone < 0) & (np.abs(tones - self.tone) > OPPOSITE_TONES)
        return np.asarray(is_synonym & apart)

    def _of_key_word(self, table: np.ndarray) -> np.ndarray:
        return table.ravel()[self._key_words]

    @cached_property
    def _key_words(self) -> Ints:
        """Each sentence's weightiest match, as a place in a flattened table."""
        weights = np.r_[self.weights, self.weights.mean()][: len(self.likeness), None]
        rows = (self.likeness * weights).argmax(axis=0)
        return np.asarray(rows * len(self.sentences) + np.arange(len(self.sentences)))
