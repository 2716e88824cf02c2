"""From each word's probabilities to terms, and the opinions that are given on them or on none."""

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from whyrec.text.outputs import HEADS
from whyrec.text.tokens import Tokens

Places = NDArray[np.int64]
Chances = NDArray[np.float64]

TERM_THRESHOLD = 0.5
# Training has more neutral terms than reviews do, so that reading is discounted.
NEUTRAL_WEIGHT = 0.35
# An opinion has a word above the first of these, and runs on while its words are above the second.
OPINION_THRESHOLD, OPINION_EDGE = 0.4, 0.25
SHORT_OPINION_THRESHOLD = 0.7
# A word belongs to a stretch of praise or of complaint when that side is this likely.
STRETCH_THRESHOLD = 0.6
# Two opinions on one term, as in "bright and sharp", are one if no more words than this part them.
OPINION_GAP = 3
# A cue may reach this many words past its opinion, as "easy to use" does past "easy".
CUE_REACH = 2


@dataclass(frozen=True)
class Words:
    """The words of many sentences, end to end. A word takes the output of its first token."""

    sentence: Places
    starts: Places
    ends: Places
    is_punctuation: NDArray[np.bool_]
    term: Chances
    opinion: Chances
    termless: Chances
    """The part of `opinion` that goes to an opinion on no term."""
    polarity: Chances
    """Three rows: negative, neutral and positive."""
    relevance: Chances

    @classmethod
    def of(cls, tokens: Tokens, logits: NDArray[np.float32], articles: list[int]) -> "Words":
        """`articles` are the tokens of words such as "the", which cannot start a term."""
        first = np.flatnonzero(tokens.starts_word)
        odds = np.exp(logits[first].T.astype(np.float64, order="C"))
        term, opinion, polarity, relevance = (odds[head] / odds[head].sum(0) for head in HEADS)
        is_article = np.isin(tokens.ids[first], articles) & np.roll(tokens.starts_word, -1)[first]
        follows_term = np.roll(term[1] > TERM_THRESHOLD, 1) & (tokens.starts[first] > 0)
        term[1, is_article & ~follows_term] = 0
        return cls(
            np.repeat(np.arange(len(tokens.lengths)), tokens.lengths)[first],
            tokens.starts[first],
            tokens.ends[np.roll(first, -1) - 1],
            tokens.is_punctuation[first],
            term[1],
            1 - opinion[0],
            opinion[2],
            polarity,
            relevance[1],
        )


@dataclass(frozen=True)
class Runs:
    """Runs of words, in order. Each has a `first` and a `last` word, in one sentence."""

    first: Places
    last: Places

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, chosen: Places | NDArray[np.bool_]) -> "Runs":
        return Runs(self.first[chosen], self.last[chosen])

    def reduce(self, function: np.ufunc, values: Chances) -> Chances:
        edges = np.stack([self.first, self.last + 1], 1).ravel()
        padded = np.concatenate([values, np.zeros((*values.shape[:-1], 1))], -1)
        return np.asarray(function.reduceat(padded, edges, -1)[..., ::2])

    def mean(self, values: Chances) -> Chances:
        return np.asarray(self.reduce(np.add, values) / (self.last - self.first + 1))


@dataclass(frozen=True)
class Findings:
    """A row for each term and each opinion. Places are those of `Words`, and -1 where none."""

    first: Places
    last: Places
    """The term, or for an opinion the stretch of words in which to look for a cue."""
    is_term: NDArray[np.bool_]
    opinion_first: Places
    opinion_last: Places
    sentiment: Places
    side_chance: Chances
    opinion_chance: Chances
    relevance: Chances


def decode(words: Words) -> Findings:
    terms = _runs(words, (words.term > TERM_THRESHOLD).astype(np.int64))
    polarity = terms.mean(words.polarity)
    sides = (polarity * [[1], [NEUTRAL_WEIGHT], [1]]).argmax(0) - 1
    opinions, opinion_sides = _opinions(words, terms, sides)
    strengths = opinions.reduce(np.maximum, words.opinion)

    # The index -1 picks an extra last entry, which stands for no opinion.
    nearest = _nearest(words, terms, sides, opinions, opinion_sides)
    firsts, lasts = (np.r_[places, -1][nearest] for places in (opinions.first, opinions.last))
    strongest = np.zeros(words.sentence.max(initial=0) + 1)
    np.maximum.at(strongest, words.sentence, words.opinion)
    of_terms = Findings(
        terms.first,
        terms.last,
        np.ones(len(terms), bool),
        firsts,
        lasts,
        sides,
        polarity[sides + 1, np.arange(len(terms))],
        np.where(nearest < 0, strongest[words.sentence[terms.first]], np.r_[strengths, 0][nearest]),
        terms.mean(words.relevance),
    )
    stretches = _around(words, opinions)
    of_opinions = Findings(
        stretches.first,
        stretches.last,
        np.zeros(len(opinions), bool),
        opinions.first,
        opinions.last,
        opinion_sides,
        opinions.mean(words.polarity)[opinion_sides + 1, np.arange(len(opinions))],
        strengths,
        opinions.mean(words.relevance),
    )
    order = np.argsort(np.r_[terms.first, opinions.first], kind="stable")
    both = ([getattr(found, f.name) for found in (of_terms, of_opinions)] for f in fields(Findings))
    return Findings(*(np.concatenate(column)[order] for column in both))


def _runs(words: Words, labels: Places) -> Runs:
    """Neighbours with one label other than 0. Punctuation can join words, but not end a run."""
    opens = (np.diff(labels, prepend=0) != 0) | (np.diff(words.sentence, prepend=-1) != 0)
    solid = np.flatnonzero((labels != 0) & ~words.is_punctuation)
    heads = np.flatnonzero(np.diff(np.cumsum(opens)[solid], prepend=-1))
    return Runs(solid[heads], solid[np.roll(heads, -1) - 1])


def _opinions(words: Words, terms: Runs, term_sides: Places) -> tuple[Runs, Places]:
    """The words that voice each verdict, and its side."""
    side = words.polarity.argmax(0) - 1
    voiced = np.where((words.opinion > OPINION_EDGE) & (words.term <= TERM_THRESHOLD), side, 0)
    marked = _runs(words, voiced)
    # A short word alone, such as "in", is usually a scrap of the opinion beside it.
    is_short = words.ends[marked.last] - words.starts[marked.first] <= 3
    on_no_term = marked.mean(2 * words.termless - words.opinion) > 0
    least = np.where(is_short & on_no_term, SHORT_OPINION_THRESHOLD, OPINION_THRESHOLD)
    marked = marked[marked.reduce(np.maximum, words.opinion) > least]
    marked = _joined(words, terms, marked, side[marked.first])

    # "We woke up soaked" has no word of opinion. Its sentence's strongest stretch stands for one.
    def sentence_and_side(runs: Runs, sides: Places) -> Places:
        return 3 * words.sentence[runs.first] + sides

    stretches = _runs(words, np.where(words.polarity.max(0) > STRETCH_THRESHOLD, side, 0))
    strength = stretches.reduce(np.add, words.polarity.max(0) - 0.5)
    stretches = stretches[np.argsort(-strength, kind="stable")]
    keys, best = np.unique(sentence_and_side(stretches, side[stretches.first]), return_index=True)
    told = np.r_[
        sentence_and_side(marked, side[marked.first]), sentence_and_side(terms, term_sides)
    ]
    implied = stretches[best[~np.isin(keys, told)]]

    every = Runs(np.r_[marked.first, implied.first], np.r_[marked.last, implied.last])
    every = every[np.argsort(every.first)]
    return every, side[every.first]


def _joined(words: Words, terms: Runs, opinions: Runs, sides: Places) -> Runs:
    """Join each opinion to the one before it, where both judge the same term."""
    end, start = np.roll(opinions.last, 1), opinions.first
    sentence = words.sentence[start]
    on_term = opinions.mean(words.opinion - 2 * words.termless) > 0
    is_near = (start > end) & (start - end <= OPINION_GAP + 1) & (sentence == words.sentence[end])
    # In "great screen, great speakers" the second opinion is on a term of its own.
    next_term = np.searchsorted(terms.first, end)
    has_own_term = np.r_[terms.first, np.inf][next_term] <= opinions.last + 1
    term_counts = np.bincount(words.sentence[terms.first], minlength=sentence.max(initial=0) + 1)
    marks = np.cumsum(words.is_punctuation)
    shares_term = ~has_own_term | ((term_counts[sentence] == 1) & (marks[start] == marks[end]))
    continues = is_near & shares_term & (sides == np.roll(sides, 1)) & on_term & np.roll(on_term, 1)
    return Runs(opinions.first[~continues], opinions.last[~np.roll(continues, -1)])


def _nearest(
    words: Words, terms: Runs, sides: Places, opinions: Runs, their_sides: Places
) -> Places:
    """For each term, the nearest opinion of its side in its sentence, or -1."""
    nearest = np.full(len(terms), -1)
    # A comma parts two words more than a word does.
    distance = np.cumsum(1 + 3 * words.is_punctuation)
    for side in (-1, 1):
        asking, offered = np.flatnonzero(sides == side), np.flatnonzero(their_sides == side)
        if len(offered):
            first, last = terms.first[asking], terms.last[asking]
            following = np.searchsorted(opinions.first[offered], first)
            pair = offered[np.clip([following - 1, following], 0, len(offered) - 1)]
            gaps = np.maximum(
                distance[first] - distance[opinions.last[pair]],
                distance[opinions.first[pair]] - distance[last],
            )
            gaps = np.where(
                words.sentence[opinions.first[pair]] == words.sentence[first], gaps, np.inf
            )
            best = pair[gaps.argmin(0), np.arange(len(asking))]
            nearest[asking] = np.where(np.isfinite(gaps.min(0)), best, -1)
    return nearest


def _around(words: Words, opinions: Runs) -> Runs:
    """Each opinion with the few words beside it in its clause, up to the next opinion."""
    clause = np.cumsum(words.is_punctuation | (np.diff(words.sentence, prepend=-1) != 0))
    first = np.maximum(np.searchsorted(clause, clause[opinions.first]), opinions.first - CUE_REACH)
    last = np.minimum(
        np.searchsorted(clause, clause[opinions.last], "right") - 1, opinions.last + CUE_REACH
    )
    first[1:] = np.maximum(first[1:], opinions.last[:-1] + 1)
    last[:-1] = np.minimum(last[:-1], opinions.first[1:] - 1)
    return Runs(first, last)
