"""HRS's explanation: others' sentences on each of the user's topics, whatever their verdict."""

import re
from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from whyrec.data.values.names import name_words
from whyrec.explain.judging import readability
from whyrec.explain.moderation import Moderator
from whyrec.explain.results import Quote, Tally
from whyrec.text.sentences import plain_text, split_sentences

SENTENCES_A_TOPIC = 3
REVIEWS_SEARCHED = 30
LONGEST_SENTENCE = 400

OnTopics = tuple[list[Tally], list[Quote]]
_FOUND = pl.Schema(
    {
        "item": pl.String(),
        "user": pl.String(),
        "review": pl.Int64(),
        "review_id": pl.String(),
        "name_words": pl.List(pl.String()),
        "source": pl.UInt32(),
        "quote": pl.String(),
        "term": pl.String(),
        "start": pl.Int32(),
        "end": pl.Int32(),
        "distance": pl.Int32(),
    }
)


def topic_quotes(
    topics: Mapping[str, Sequence[str]],
    reviews: pl.DataFrame,
    mentions: pl.DataFrame,
    reader: str | None,
    moderator: Moderator | None = None,
) -> dict[str, OnTopics]:
    """For each item that has any, a tally and up to three sentences on each topic.

    `topics` gives each label's words, the closest first. `reviews` and `mentions` are those of the
    items in question. The reader is never quoted, and no review twice on one topic.
    """
    if reader is not None:
        reviews = reviews.filter(pl.col("user").ne_missing(reader))
    if "name_offsets" in reviews:
        reviews = reviews.with_columns(name_words=name_words(reviews))
    else:
        reviews = reviews.with_columns(name_words=None, review_id=None)
    moderator = moderator or Moderator()
    said: dict[str, OnTopics] = {}
    used = pl.DataFrame(schema={"item": pl.String, "quote": pl.String})
    for label, words in topics.items():
        pattern = rf"(?i)\b(?:{'|'.join(map(re.escape, words))})\b"
        found = pl.DataFrame(list(_sentences(reviews, words, pattern)), _FOUND, orient="row")
        found = found.filter(moderator.allows(found))
        opinions = mentions.filter(pl.col("term").str.contains(pattern))
        best = _best(found.join(used, ["item", "quote"], "anti", maintain_order="left"), opinions)
        used = pl.concat([used, best.select("item", "quote")])
        counts = {
            (item, sentiment): count
            for item, sentiment, count in opinions.group_by("item", "sentiment")
            .agg(pl.n_unique("row"))
            .rows()
        }
        for (item,), rows in best.group_by("item"):
            tallies, quotes = said.setdefault(item, ([], []))
            tallies.append(Tally(label, counts.get((item, 1), 0), counts.get((item, -1), 0)))
            columns = rows.select("sentiment", "review", "quote", "start", "end", "review_id")
            quotes += [Quote(label, *row) for row in columns.rows()]
    return said


def _sentences(
    reviews: pl.DataFrame, words: Sequence[str], pattern: str
) -> Iterator[tuple[object, ...]]:
    """Rows of `_FOUND`, from those reviews of each item that have the closest words."""
    # A word's plural is as close as the word.
    stems = list(dict.fromkeys(word.removesuffix("s") for word in words))
    distances = {word: stems.index(word.removesuffix("s")) for word in words}
    written = pl.concat_str("title", "text", separator="\n", ignore_nulls=True)
    matches = written.str.to_lowercase().str.extract_all(pattern)
    nearest = matches.list.eval(pl.element().replace_strict(distances, default=None)).list.min()
    searched = (
        reviews.with_row_index("source")
        .with_columns(distance=nearest)
        .drop_nulls("distance")
        .sort("distance", maintain_order=True)
        .filter(pl.int_range(pl.len()).over("item") < REVIEWS_SEARCHED)
        .select("item", "user", "review", "review_id", "name_words", "source", "title", "text")
    )
    search = re.compile(pattern)
    for *about, title, text in searched.rows():
        for sentence in split_sentences(plain_text(title, text)):
            if len(sentence) <= LONGEST_SENTENCE and (hits := list(search.finditer(sentence))):
                distance, start, end = min(
                    (distances.get(hit[0].lower(), len(words)), *hit.span()) for hit in hits
                )
                yield (*about, sentence, sentence[start:end], start, end, distance)


def _best(found: pl.DataFrame, opinions: pl.DataFrame) -> pl.DataFrame:
    """The closest and most readable sentences. Sentiment is reported, and plays no part."""
    verdicts = opinions.group_by("item", "quote").agg(pl.col("sentiment").sum().sign())
    return (
        found.sort("distance", readability(), descending=[False, True], maintain_order=True)
        .unique(["item", "quote"], keep="first", maintain_order=True)
        .unique("source", keep="first", maintain_order=True)
        .filter(pl.int_range(pl.len()).over("item") < SENTENCES_A_TOPIC)
        .join(verdicts, ["item", "quote"], "left", maintain_order="left")
        .with_columns(pl.col("sentiment").fill_null(0))
    )
