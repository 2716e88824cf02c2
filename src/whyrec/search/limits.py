"""What a query may be. This module loads no index, so a server's schemas can import it."""

from whyrec.errors import InputError

MAX_QUERY_CHARACTERS = 300
MAX_WISHES = 20


def checked(text: object, name: str) -> str:
    """A query on one line. `name` is what the caller knows it as."""
    if not isinstance(text, str):
        raise InputError(f"The {name} must be text, not {type(text).__name__}.")
    if len(text) > MAX_QUERY_CHARACTERS:
        raise InputError(
            f"The {name} has {len(text):,} characters, and the limit is {MAX_QUERY_CHARACTERS}."
        )
    # Control characters and lone surrogates are not printable, and mean nothing in a query.
    if not (line := " ".join("".join(c if c.isprintable() else " " for c in text).split())):
        raise InputError(f"The {name} is empty.")
    return line
