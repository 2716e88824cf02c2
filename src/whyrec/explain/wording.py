"""One part of a score, in plain words."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from whyrec.data.corpus import DISLIKED_BELOW, LIKED_FROM
from whyrec.explain.languages import messages
from whyrec.explain.results import Reason
from whyrec.models.base import Part


@dataclass(slots=True)
class Wording:
    """What is needed to name things for one user."""

    item_id: Callable[[int], str]
    item_name: Callable[[int], str]
    shared: Callable[[int, int], str]
    """What two items have in common, or "" if shoppers may see none of it."""
    ratings: Mapping[int, float]
    """The user's rating of each item that they own, or NaN."""
    ties: Mapping[int, str] = field(default_factory=dict)
    """For other items too: "purchase", "cart", "view", "click" or "in_cart"."""
    language: str = "en"
    _sentences: dict[tuple[Part, bool, bool], str] = field(default_factory=dict)
    """Most of a list's reasons are worded as an earlier one was."""

    def reason(self, part: Part, value: float, item: int, several: bool = False) -> Reason:
        """`several` says that the value sums several parts of this kind, `part` the greatest."""
        if part.kind == "long_shot" and item in self.ratings:
            part = Part("seen")
        elif part.kind not in messages("en")["reasons"]:
            part = Part("other")
        wanted = part, (part.sentiment or value) < 0, several
        if (text := self._sentences.get(wanted)) is None:
            text = self._sentence(*wanted, item)
            if part.kind != "shared_attribute":  # what is shared differs with each item
                self._sentences[wanted] = text
        named = None if several or part.item < 0 else self.item_id(part.item)
        return Reason(part.kind, value, text, named, part.aspect)

    def tie(self, item: int) -> str:
        """What the user made of an item, as a key of the messages' `ties`."""
        tie, rating = self.ties.get(item, "view"), self.ratings.get(item)
        if tie == "in_cart" or rating is None:
            return "view" if tie == "click" else tie
        if rating >= LIKED_FROM:
            return "liked"
        if rating < DISLIKED_BELOW:
            return "disliked"
        return tie if tie == "purchase" else "tried"

    def _sentence(self, part: Part, lowers: bool, several: bool, item: int) -> str:
        said = messages(self.language)
        templates, kind = said["together" if several else "reasons"], part.kind
        words = {"aspect": part.aspect, "attribute": part.attribute}
        if part.item >= 0:
            words |= {"source": self.item_name(part.item), "tie": said["ties"][self.tie(part.item)]}
        if kind == "shared_attribute":
            words["shared"] = self.shared(part.item, item)
            kind = kind if words["shared"] else "unnamed_attribute"
        if lowers and len(templates[kind]) == 1:
            kind = "against" if several or part.item < 0 else "against_source"
        template: str = templates[kind][-lowers]
        return template.format_map(words) + "."
