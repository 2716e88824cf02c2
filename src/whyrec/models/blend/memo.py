"""A cache for results that several signals share, kept on the object that they are made from."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Protocol, TypeVar


class HasMemo(Protocol):
    memo: dict[Any, Any]


Owner = TypeVar("Owner", bound=HasMemo)
Value = TypeVar("Value")


def memoised(function: Callable[[Owner], Value]) -> Callable[[Owner], Value]:
    """As `cached_property`, for a plain function. It takes no lock, so folds run side by side."""

    @wraps(function)
    def recall(owner: Owner) -> Value:
        if function not in owner.memo:
            owner.memo[function] = function(owner)
        found: Value = owner.memo[function]
        return found

    return recall
