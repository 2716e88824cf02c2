"""What whyrec raises. Each message is one line that a user can act on."""

# Named outright: whyrec is not on PyPI, so `whyrec[torch]` could fetch a stranger's package.
_EXTRAS = {"dask": "dask[distributed]", "postgres": "psycopg[binary]", "torch": "torch"}


class WhyrecError(Exception):
    """Something that the caller can put right."""


class InputError(WhyrecError, ValueError):
    """A file, frame, setting or argument is not usable as given."""


class UnknownItemError(WhyrecError, LookupError):
    """An item id is not in the model's catalogue."""


class StoreError(WhyrecError):
    """A model folder cannot be read or written."""


class EndpointError(WhyrecError):
    """An LLM endpoint or a cluster cannot be reached, or did not do the work."""


class MissingExtraError(WhyrecError, ImportError):
    """A feature needs an optional dependency."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(
            f"{feature} needs the '{extra}' extra. Run: pip install \"{_EXTRAS[extra]}\" "
            f'(or, in a clone of whyrec: pip install ".[{extra}]")'
        )


class WhyrecWarning(UserWarning):
    """The work went on, but its result may not be what the caller expects."""
