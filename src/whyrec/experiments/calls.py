"""A request for a list, and how each kind of arm answers it."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from whyrec.errors import WhyrecError
from whyrec.experiments.activity import Slot
from whyrec.explain.results import Recommendations
from whyrec.recommender.core import Recommender

ListMethod = Literal["recommend", "similar", "together", "rerank"]
_SLOTS: dict[str, Slot] = {"similar": "similar", "together": "cart", "rerank": "rerank"}
_TRIES = 5
_QUICK_ITEMS = 50


class ListCall(NamedTuple):
    """A call of one of the `Recommender`'s methods that give a list."""

    method: ListMethod
    user: str | None
    arguments: dict[str, Any]
    """All but `user`."""

    @property
    def slot(self) -> Slot:
        if self.arguments.get("need"):
            return "need"
        return _SLOTS.get(self.method, "again" if self.get("repeats") == "only" else "home")

    @property
    def is_quick(self) -> bool:
        """Whether it is a short list that needs no search of the reviews, and no steering."""
        named = sum(len(self.get(name) or ()) for name in ("items", "liked", "only", "exclude"))
        is_steered = any(map(self.get, ("need", "cares_about", "avoids", "disliked", "diversity")))
        return not is_steered and (self.get("k") or 0) + named <= _QUICK_ITEMS

    def get(self, name: str) -> Any:
        return self.arguments.get(name)

    def excluding(self, items: list[str]) -> "ListCall":
        excluded = [*(self.get("exclude") or ()), *items]
        return self._replace(arguments=self.arguments | {"exclude": excluded})

    def made_by(self, model: Recommender) -> Recommendations:
        user = {} if self.method == "similar" else {"user": self.user}
        found: Recommendations = getattr(model, self.method)(**user, **self.arguments)
        return found


def popular_list(call: ListCall, model: Recommender) -> Recommendations:
    """A new visitor's list, among the same products that the customer's own could hold."""
    arguments = dict(call.arguments)
    if call.method == "rerank":
        return replace(call._replace(user=None).made_by(model), user=call.user)
    if call.method == "similar":
        if model.unknown_items(left_out := [arguments.pop("item")]):
            return call.made_by(model)  # which refuses it, as it does for the main arm
    elif call.method == "together":
        left_out = list(arguments.pop("items"))
    else:
        left_out = [*arguments.pop("liked", ()), *arguments.pop("disliked", ())]
        repeats = arguments.pop("repeats", "exclude")
        owned = [] if call.user is None else [each.item for each in model.history(call.user)]
        if repeats == "exclude":
            left_out += owned
        elif repeats == "only":
            among = set(map(model.on_sale, owned if call.get("only") is None else call.get("only")))
            arguments["only"] = [item for item in owned if item in among]
    found = ListCall("recommend", None, arguments).excluding(left_out).made_by(model)
    return replace(found, user=call.user)


def other_models_list(call: ListCall, other: Recommender, main: Recommender) -> Recommendations:
    """The main model's catalogue decides what is on sale, for both.

    The main model answers where the other cannot, as for a product that the other lacks.
    """
    with suppress(WhyrecError):
        narrowed = call
        for _ in range(_TRIES):
            found = narrowed.made_by(other)
            withdrawn = [each.item for each in found if main.on_sale(each.item) is None]
            if not withdrawn:
                return found
            if call.method == "rerank":
                break
            narrowed = narrowed.excluding(withdrawn)
    return call.made_by(main)
