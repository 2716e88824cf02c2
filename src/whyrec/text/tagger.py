"""The shipped tagger: one pass over each sentence finds its terms and every word's polarity."""

import hashlib
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from whyrec.text.english_check import is_english
from whyrec.text.sentences import sentence_places
from whyrec.text.tokens import ASSETS, Tokens, tokenize, tokenizer, vocabulary

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

# A span is a term, or a stretch of words with one opinion, in which aspects may be implied.
SPAN = np.dtype(
    [
        ("quote_start", "<i4"),
        ("quote_end", "<i4"),
        ("start", "<i4"),
        ("end", "<i4"),
        ("is_term", "?"),
        ("sentiment", "i1"),
        ("percent_sure", "u1"),
    ]
)
Spans = NDArray[np.void]

# Raise this when a change to the code alters the spans, so that cached ones are not used.
DECODER_VERSION = 1
# Each token's logits are three softmaxes: term (outside, begin, inside), opinion and polarity.
OUTPUTS, HEAD_STARTS = 8, (3, 5)
WINDOW, WINDOW_MARGIN = 64, 12
BATCH_TOKENS = 512
TERM_THRESHOLD = 0.5
STRETCH_THRESHOLD = 0.7
# The training sets leave these unmarked when they describe the whole product, as in "great price".
ALWAYS_TERMS = "price prices pricing cost value quality performance design speed"


@cache
def version() -> str:
    digest = hashlib.sha256(str(DECODER_VERSION).encode())
    for name in ("tagger.onnx", "tokenizer.json"):
        digest.update((ASSETS / name).read_bytes())
    return digest.hexdigest()[:16]


def tag(reviews: list[str]) -> list[Spans]:
    """The spans of each plain review. They depend on that review alone. Safe in threads."""
    places = [(n, *place) for n, review in enumerate(reviews) for place in sentence_places(review)]
    owners, starts, ends = np.array(places, np.int64).reshape(-1, 3).T
    tokens = tokenize([reviews[owner][start:end] for owner, start, end in places])
    logits = _read(tokens, is_english(tokens, owners))
    sentence, spans = _decode(tokens, logits)
    spans["quote_start"], spans["quote_end"] = starts[sentence], ends[sentence]
    cuts = np.searchsorted(owners[sentence], np.arange(len(reviews) + 1)).tolist()
    return [spans[first:stop] for first, stop in pairwise(cuts)]


@cache
def _session() -> "InferenceSession":
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # callers run one batch on each core, which is quicker
    # Higher levels fuse Add and LayerNormalization into a kernel that is ten times slower.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    return onnxruntime.InferenceSession(ASSETS / "tagger.onnx", options, ["CPUExecutionProvider"])


def _read(tokens: Tokens, readable: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Each token's logits, NaN where unreadable. A long sentence is read in windows."""
    step = WINDOW - 2 * WINDOW_MARGIN
    lengths = np.where(readable, tokens.lengths, 0)
    counts = np.where(lengths > WINDOW, -((WINDOW - lengths) // step) + 1, lengths > 0)
    sentence = np.repeat(np.arange(len(lengths)), counts)
    number = np.arange(len(sentence)) - np.repeat(np.cumsum(counts) - counts, counts)
    widths = np.minimum(lengths, WINDOW)[sentence]
    within = np.minimum(number * step, lengths[sentence] - widths)
    firsts = (np.cumsum(tokens.lengths) - tokens.lengths)[sentence] + within
    # A window answers for the tokens with context on both sides, or at the sentence's edge.
    own_from = np.where(number == 0, 0, number * step + WINDOW_MARGIN - within)
    own_to = np.where(number == counts[sentence] - 1, widths, WINDOW - WINDOW_MARGIN)

    logits = np.full((len(tokens.ids), OUTPUTS), np.nan, np.float32)
    edges = [tokenizer().token_to_id(name) for name in ("[CLS]", "[SEP]")]
    for width in np.unique(widths):
        same, columns = np.flatnonzero(widths == width), np.arange(width)
        places = firsts[same, None] + columns
        ids = np.empty((len(same), width + 2), np.int32)
        ids[:, 1:-1], ids[:, [0, -1]] = tokens.ids[places], edges
        size = BATCH_TOKENS // (width + 2)
        batches = [
            _session().run(None, {"ids": ids[i : i + size]})[0] for i in range(0, len(ids), size)
        ]
        own = (columns >= own_from[same, None]) & (columns < own_to[same, None])
        logits[places[own]] = np.concatenate(batches)[:, 1:-1][own]
    return logits


@cache
def _piece_kinds() -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """For each word piece: whether it starts a word, and whether it has a letter or digit."""
    starts_word = [not piece.startswith("##") for piece in vocabulary()]
    is_wordlike = [piece[-1].isalnum() for piece in vocabulary()]
    return np.array(starts_word), np.array(is_wordlike)


def _softmax(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    odds = np.exp(logits)
    return np.asarray(odds / odds.sum(axis=0))


def _decode(tokens: Tokens, logits: NDArray[np.float32]) -> tuple[NDArray[np.int64], Spans]:
    """Spans in order, with each one's sentence. A word takes the labels of its first piece."""
    starts_word, is_wordlike = _piece_kinds()
    first = np.flatnonzero(starts_word[tokens.ids])
    sentence = np.repeat(np.arange(len(tokens.lengths)), tokens.lengths)[first]
    starts, ends = tokens.offsets[first, 0], tokens.offsets[np.roll(first, -1) - 1, 1]
    outputs = np.ascontiguousarray(logits[first].T)
    (outside, _, _), (_, opinion), polarity = map(_softmax, np.split(outputs, HEAD_STARTS))
    opens_sentence = np.diff(sentence, prepend=-1) != 0

    def runs(
        inside: NDArray[np.bool_], breaks: NDArray[np.bool_], is_term: bool
    ) -> tuple[NDArray[np.int64], Spans]:
        words = np.flatnonzero(inside)
        heads = np.flatnonzero((breaks | opens_sentence | ~np.roll(inside, 1))[words])
        run_first, run_last = words[heads], words[np.roll(heads, -1) - 1]
        # In a stretch, the words that voice the opinion decide how sure it is.
        weights = np.ones(len(words), np.float32) if is_term else opinion[words] + 0.02
        votes = np.add.reduceat(polarity[:, words] * weights, heads, axis=1)
        spans = np.zeros(len(heads), SPAN)
        spans["start"], spans["end"], spans["is_term"] = starts[run_first], ends[run_last], is_term
        spans["sentiment"] = votes.argmax(axis=0) - 1
        spans["percent_sure"] = 100 * votes.max(axis=0) / votes.sum(axis=0)
        return sentence[run_first], spans

    wordlike = is_wordlike[tokens.ids[first]]
    always = np.isin(tokens.ids[first], tokenize([ALWAYS_TERMS]).ids)
    always &= (np.diff(first, append=len(tokens.ids)) == 1) & ~np.isnan(outside)
    in_term = (1 - outside > TERM_THRESHOLD) | always
    # Punctuation can join the words of a term, as in "wi-fi", but cannot start or end one.
    solid = in_term & wordlike
    in_term &= wordlike | (
        np.roll(solid, 1) & ~opens_sentence & np.roll(solid & ~opens_sentence, -1)
    )
    # Term words side by side are one term. Splitting where the model says "begin" measures worse.
    terms = runs(in_term, opens_sentence, is_term=True)
    mood = (polarity[2] > STRETCH_THRESHOLD).astype(np.int8) - (polarity[0] > STRETCH_THRESHOLD)
    stretches = runs(mood != 0, mood != np.roll(mood, 1), is_term=False)
    where, spans = np.r_[terms[0], stretches[0]], np.concatenate([terms[1], stretches[1]])
    order = np.argsort(where, kind="stable")
    return where[order], spans[order]
