"""Where a review holds its reviewer's name, so that the name is neither quoted nor stored."""

import re

import polars as pl

from whyrec.data.values.cells import as_text
from whyrec.data.values.statuses import columns_named, header_keys
from whyrec.data.words import folded, phrase_set

_PEOPLE = "reviewer author customer consumer user buyer client member shopper billing review"
_PARTS = "name full_name first_name last_name surname display_name nickname username"
NAME_COLUMNS = header_keys(
    " ".join(f"{person}_{part}" for person in ["", *_PEOPLE.split()] for part in _PARTS.split())
    + " reviewer author customer buyer comment_author profile_name screen_name given_name "
    "family_name reviewed_by written_by posted_by vorname nachname kunde kundenname autor "
    "verfasser nom prénom auteur client nom_du_client nombre apellido apellidos cliente naam "
    "voornaam achternaam klant klantnaam nome sobrenome"
)
"""The `header_key` of each column that may hold a reviewer's name."""

# Display names hold these words too, and they identify nobody.
_NO_NAME = phrase_set(
    "a an the and of to in on at it is my me no not for with from by so mr mrs ms miss dr jr sr "
    "anonymous guest verified customer buyer user shopper reviewer amazon kindle de del la le el "
    "los las da do dos das van von der den die het een und et en com"
)
# In lower case these are ordinary words far more often than they are names.
_ALSO_WORDS = phrase_set(
    "will may mark bill long short young good best love little small strong price white black "
    "brown green grey gray day wood case just"
)
_WORD = re.compile(r"(?:[^\W\d_][\u0300-\u036f]*)+")
_BATCH_ROWS = 50_000


def name_offsets(frame: pl.DataFrame) -> pl.Series:
    """Where each word of the reviewer's name starts, in `title` and `text` joined by a line break.

    It is null where the review holds no such word.
    """
    offsets: list[list[int] | None] = [None] * frame.height
    if names := [as_text(cells) for cells in columns_named(frame, NAME_COLUMNS)]:
        name = pl.concat_str(map(pl.lit, names), separator=" ", ignore_nulls=True)
        table = frame.select(name=name, whole=_whole(frame)).with_row_index("row")
        for batch in table.iter_slices(_BATCH_ROWS):
            for row, words, whole in _candidates(batch).iter_rows():
                found = [m.start() for m in _WORD.finditer(whole) if _is_name(m[0], words)]
                offsets[row] = found or None
    return pl.Series("name_offsets", offsets, pl.List(pl.Int32))


def name_words(reviews: pl.DataFrame) -> pl.Series:
    """The words that each review's `name_offsets` point at, as the review spells them."""
    words: list[list[str]] = [[] for _ in range(reviews.height)]
    table = reviews.select("name_offsets", whole=_whole(reviews)).with_row_index()
    for row, offsets, whole in table.drop_nulls("name_offsets").iter_rows():
        matches = (_WORD.match(whole, offset) for offset in offsets)
        words[row] = list(dict.fromkeys(match[0] for match in matches if match))
    return pl.Series("name_words", words, pl.List(pl.String))


def _whole(frame: pl.DataFrame) -> pl.Expr:
    title, text = (
        pl.col(name).cast(pl.String).fill_null("") if name in frame else pl.lit("")
        for name in ("title", "text")
    )
    return pl.concat_str(title, text, separator="\n")


def _candidates(batch: pl.DataFrame) -> pl.DataFrame:
    """The few reviews that hold a word of their name anywhere, with the name's words."""

    def fold(text: pl.Expr) -> pl.Expr:
        bare = text.str.normalize("NFKD").str.replace_all(r"[\u0300-\u036f]", "")
        return bare.str.to_lowercase().str.replace_all("ß", "ss", literal=True)

    name = pl.col("name").str.head(200).str.replace_all(r"@\S+\.\S+", "")
    apart = name.str.replace_all(r"(\p{Ll})(\p{Lu})", "${1} ${2}")
    words = fold(pl.concat_str(name, apart, separator=" ")).str.extract_all(r"\p{L}{2,}")
    found = (
        batch.select("row", word=words.list.unique(), folded=fold(pl.col("whole")))
        .explode("word")
        .filter(
            ~pl.col("word").is_in(_NO_NAME),
            pl.col("folded").str.contains(pl.col("word"), literal=True),
        )
        .group_by("row")
        .agg("word")
    )
    return found.join(batch.select("row", "whole"), on="row")


def _is_name(word: str, name: list[str]) -> bool:
    plain = word.lower() if word.isascii() else folded(word)
    return plain in name and not (plain in _ALSO_WORDS and word.islower())
