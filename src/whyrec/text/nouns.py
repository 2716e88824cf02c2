"""The nouns of a corpus's reviews, each with the WordNet sense that this corpus means by it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from whyrec import progress
from whyrec.data.corpus import positions
from whyrec.text.sentences import plain_text
from whyrec.text.vectors import directions, embed
from whyrec.text.wordnet import wordnet

WORD = r"\p{L}+(?:['’]\p{L}+)*"
SHORTEST, LONGEST = 3, 30
# Nouns that name no feature of anything, and words that the tagger's lexicon takes for nouns.
_EMPTY = frozenset(
    """anybody anyone anything bit bunch cant con couple day didnt doesnt dont edit etc everybody
    everyone everything fact hour im isnt item ive kind lol lot minute month nobody none nothing one
    other others part people plenty point pro product reason review reviewer somebody someone
    something sort star stuff thank thats theres thing time today ton try type use way week wont
    year youre""".split()  # noqa: SIM905
)
# The word before another hints at whether this corpus uses it as a noun or as a verb.
_BEFORE_NOUNS = ["a", "an", "the", "my", "your", "its", "their", "of", "good", "great"]
_BEFORE_VERBS = ["i", "you", "we", "they", "it", "to", "will", "would", "can", "not", "don't"]
_TAGS_OF_EITHER = ["VB", "VBP", "VBZ"]
_CLEAR_USAGE, _DOUBT = 0.1, 10
_PLURAL_ENDINGS = (("s", ""), ("ies", "y"), ("es", ""), ("men", "man"))
_REVIEWS_AT_ONCE = 20_000
_MOST_SENTENCES = 400_000
# A sense must fit the corpus this much better, for each doubling of its rank, to be preferred.
_COMMONER_SENSE = 0.07


@dataclass(frozen=True, eq=False)
class Nouns:
    words: list[str]
    """In the singular, the most widely used first."""
    senses: list[int]
    """-1 for a word that WordNet lacks."""
    forms: dict[str, int]
    """Each spelling in the reviews, in lower case, and its place in `words`."""
    counts: csr_array
    """How often each review uses each word."""

    def similarity(self) -> NDArray[np.float32]:
        """Wu-Palmer between all the words. One that WordNet lacks matches only itself."""
        known = np.flatnonzero(np.array(self.senses) >= 0)
        similarity = np.zeros((len(self.words),) * 2, np.float32)
        similarity[np.ix_(known, known)] = wordnet().wu_palmer([self.senses[n] for n in known])
        np.fill_diagonal(similarity, 1)
        return similarity


def find_nouns(reviews: pl.DataFrame, most: int) -> Nouns:
    """The `most` nouns that the most reviews use, from a table's `title` and `text`."""
    written = reviews.select("title", "text")
    totals = []
    with progress.task("Finding nouns", 2 * len(written)) as advance:
        for size, tokens in _tokens(written):
            totals.append(
                tokens.group_by("form").agg(pl.n_unique("row").alias("reviews"), pl.sum("nounlike"))
            )
            advance(size)
        words, forms = _vocabulary(pl.concat(totals).group_by("form").sum(), most)

        spellings = pl.Series(list(forms), dtype=pl.String)
        places = np.array([*forms.values(), -1], np.int32)
        by_review, together = [], csr_array((len(words),) * 2, dtype=np.float32)
        sentences_read = 0
        for size, tokens in _tokens(written):
            found = places[positions(tokens["form"], spellings)]
            tokens, found = tokens.filter(found >= 0), found[found >= 0]
            by_review.append(_counted(tokens["row"], found, size, len(words)))
            if len(found) and sentences_read < _MOST_SENTENCES:
                count = tokens["sentence"][-1] + 1
                sentences = _counted(tokens["sentence"], found, count, len(words)).sign()
                together += sentences.T @ sentences
                sentences_read += count
            advance(size)
    return Nouns(words, choose_senses(words, together), forms, csr_array(vstack(by_review)))


def choose_senses(words: Sequence[str], together: csr_array) -> list[int]:
    """For each word, the sense whose definition is nearest to the nouns in its sentences.

    `together` counts the sentences that hold each pair of words.
    """
    net = wordnet()
    senses = net.senses(words)
    chosen = [senses.get(word, [-1])[0] for word in words]
    ambiguous = [n for n, word in enumerate(words) if len(senses.get(word, ())) > 1]
    if not ambiguous:
        return chosen
    contexts = _contexts(words, together)
    meanings = embed([_described(s, words[n]) for n in ambiguous for s in senses[words[n]]])
    meanings, first = directions(meanings - meanings.mean(axis=0)), 0
    for n in ambiguous:
        rivals = senses[words[n]]
        fit = meanings[first : first + len(rivals)] @ contexts[n]
        chosen[n] = rivals[np.argmax(fit - _COMMONER_SENSE * np.log2(np.arange(len(rivals)) + 1))]
        first += len(rivals)
    return chosen


def _contexts(words: Sequence[str], together: csr_array) -> NDArray[np.float32]:
    """The mean vector of each word's neighbours, weighted by how far they exceed chance."""
    pairs = together.tocoo()
    others = pairs.row != pairs.col
    rows, columns, counts = pairs.row[others], pairs.col[others], pairs.data[others]
    totals = np.bincount(rows, counts, len(words))
    surprise = np.log(counts * totals.sum() / (totals[rows] * totals[columns]))
    weights = csr_array((np.sqrt(counts) * np.maximum(surprise, 0), (rows, columns)), pairs.shape)
    vectors = embed(words)
    return directions(weights @ vectors)


def _described(sense: int, word: str) -> str:
    net = wordnet()
    names = [*net.synonyms(sense), *(net.synonyms(parent)[0] for parent in net.parents(sense))]
    return " ".join([*(n.replace("_", " ") for n in names if n != word), net.definition(sense)])


def _tokens(written: pl.DataFrame) -> Iterator[tuple[int, pl.DataFrame]]:
    """For each chunk of reviews its size, and its words: `row`, `sentence`, `form`, `nounlike`."""
    for chunk in written.iter_slices(_REVIEWS_AT_ONCE):
        texts = pl.Series("text", [plain_text(*row) for row in chunk.iter_rows()], pl.String)
        # Rough sentences will do: they only say which words are used together.
        sentence = pl.col("text").str.to_lowercase().str.extract_all(r"[^.!?\n]{1,400}")
        form = pl.col("form").str.strip_suffix("'s").str.strip_suffix("’s")
        before = pl.col("form").shift()
        same_sentence = pl.col("sentence") == pl.col("sentence").shift()
        hint = before.is_in(_BEFORE_NOUNS).cast(pl.Int32) - before.is_in(_BEFORE_VERBS)
        tokens = (
            pl.LazyFrame(texts)
            .with_row_index("row")
            .with_columns(sentence)
            .explode("text")
            .with_row_index("sentence")
            .select("row", "sentence", form=pl.col("text").str.extract_all(WORD))
            .explode("form")
            .with_columns(form, nounlike=pl.when(same_sentence).then(hint).otherwise(0))
            .filter(pl.col("form").str.len_chars().is_between(SHORTEST, LONGEST))
        )
        yield len(chunk), tokens.collect()


def _vocabulary(totals: pl.DataFrame, most: int) -> tuple[list[str], dict[str, int]]:
    """The commonest nouns, and the place among them of each form. `totals` counts each form."""
    # The tagger looks at no context, so each distinct form is tagged once.
    forms = totals.filter(~pl.col("form").str.contains("['’]")).sort("form")
    if forms.is_empty():
        return [], {}
    from textblob.en import parser

    tags = [tag for _, tag in parser.find_tags(forms["form"].to_list())]
    # Its lexicon has "pick" and "stand" as verbs and "love" as a noun, which usage can overrule.
    nounlike = pl.col("nounlike") / (pl.col("reviews") + _DOUBT)
    nouns = forms.with_columns(tag=pl.Series(tags)).filter(
        pl.col("tag").str.starts_with("NN") & (nounlike > -_CLEAR_USAGE)
        | pl.col("tag").is_in(_TAGS_OF_EITHER) & (nounlike > _CLEAR_USAGE)
    )
    nouns = nouns.with_columns(word=_singulars(nouns)).filter(~pl.col("word").is_in(list(_EMPTY)))
    ranked = (
        nouns.group_by("word")
        .agg(pl.sum("reviews"))
        .sort("reviews", "word", descending=[True, False])
    )
    words = ranked["word"].head(most)
    kept = nouns.with_columns(place=positions(nouns["word"], words)).filter(pl.col("place") >= 0)
    return words.to_list(), dict(kept.select("form", "place").rows())


def _singulars(nouns: pl.DataFrame) -> pl.Series:
    """A plural's singular is one that WordNet has, or else one that the reviews use."""
    net, used = wordnet(), set(nouns["form"])

    def guesses(form: str) -> list[str]:
        regular = [form[: -len(end)] + new for end, new in _PLURAL_ENDINGS if form.endswith(end)]
        return [net.singulars[form], *regular] if form in net.singulars else regular

    options = {form: guesses(form) for form, tag in nouns["form", "tag"].rows() if tag[-1] in "SZ"}
    known = net.senses([guess for each in options.values() for guess in each])

    def singular(form: str) -> str:
        each = options.get(form, [])
        return [*(g for g in each if g in known), *(g for g in each if g in used), form][0]

    return pl.Series([singular(form) for form in nouns["form"]], dtype=pl.String)


def _counted(rows: pl.Series, words: NDArray[np.int32], height: int, width: int) -> csr_array:
    return csr_array((np.ones(len(words), np.float32), (rows.to_numpy(), words)), (height, width))
