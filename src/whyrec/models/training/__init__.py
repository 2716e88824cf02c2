"""The trainer that the graph models share. Only `settings` may be imported without PyTorch."""

from whyrec.errors import MissingExtraError


def require_torch() -> None:
    try:
        import torch  # noqa: F401
    except ImportError:
        raise MissingExtraError("Training a graph model", "torch") from None
