"""What makes two rows the same customer, or the same review, in any export or post."""

import hashlib
import re

import polars as pl

_EMAIL = r"^[^@\s]+@[^@\s]+\.[^@\s]+$"
# One guest turns a column of customers' numbers into floats, and pandas then saves them so.
_AS_FLOAT = r"^([0-9]+)\.0$"


def customer_id(user: str) -> str:
    """An e-mail address is the same customer in any letter case, and "17.0" is the customer 17."""
    user = re.sub(_AS_FLOAT, r"\1", user.strip())
    return user.lower() if re.match(_EMAIL, user) else user


def customer_ids(users: pl.Series) -> pl.Series:
    """`customer_id`, for a column."""
    user = pl.first().str.strip_chars().str.replace(_AS_FLOAT, "${1}")
    folded = pl.when(user.str.contains(_EMAIL)).then(user.str.to_lowercase()).otherwise(user)
    return users.to_frame().select(folded).to_series()


def digest(text: str) -> int:
    """A 64-bit hash that stored folders rely on, so it must never change."""
    hashed = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(hashed, signed=True)


def author_key(user: str | None, title: str | None = None, text: str | None = None) -> int:
    """What a deletion remembers of a customer, so that their id can leave the folder.

    An anonymous review's words stand in for its author.
    """
    return digest(f"\0{title}\0{text}" if user is None else user)


def review_id(author: int, item: str) -> str:
    return f"r{digest(f'{author} {item}') % 2**64:016x}"


def review_ids(reviews: pl.DataFrame) -> pl.Series:
    """For a table with `user`, `item`, `title` and `text`."""
    words = pl.when(pl.col("user").is_null()).then(pl.col("title", "text"))
    rows = reviews.select("item", "user", words).iter_rows()
    ids = [review_id(author_key(*author), item) for item, *author in rows]
    return pl.Series("review_id", ids, pl.String)
