"""One part of a score, in plain words."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from whyrec.data.corpus import DISLIKED_BELOW, LIKED_FROM
from whyrec.explain.results import Reason
from whyrec.models.base import Part

# For each kind of part: the words for when it raises the score, and for when it lowers it.
# A learnt weight can have either sign, so the words never infer a fact from the sign alone.
# {source} is an item of the history, and {history} says what the user made of it.
WORDS = {
    "similar_item": (
        "People who chose {source}, {history}, tend to choose this too",
        "Your choice of {source}, {history}, counts against it",
    ),
    "similar_reviews": (
        "Reviewers describe it much as they do {source}, {history}",
        "How its reviews compare with those of {source}, {history}, counts against it",
    ),
    "shared_attribute": (
        "It shares {shared} with {source}, {history}",
        "How its attributes compare with those of {source}, {history}, counts against it",
    ),
    "linked_item": (
        "The catalogue links it to {source}, {history}",
        "Its links to {source}, {history}, count against it",
    ),
    "related_item": ("It is loosely related to {source}, {history}",) * 2,
    "your_praise": (
        "Reviewers praise it for things that you have praised",
        "How its praise compares with yours counts against it",
    ),
    "long_shot": ("The lowest score that a likely item gets", "Little ties it to your history"),
    "seen": ("It is in your history already, so it is not ranked for you",) * 2,
    "disliked_item": ("It is unlike {source}, {history}", "It resembles {source}, {history}"),
    "alike": ("It goes with {source}", "It has little in common with {source}"),
    "aspect": (
        "Going mainly by reviews about {aspect}, people like you chose this",
        "Going mainly by reviews about {aspect}, people like you chose other things",
    ),
    "aspect_fit": (
        "Its reviews suit the aspects that you write about",
        "What its reviews say of the aspects that you write about counts against it",
    ),
    "your_words": (
        "Its reviews talk about the things that yours do",
        "How its reviews compare with yours counts against it",
    ),
    "taste": (
        "People with tastes like yours chose this",
        "People with tastes like yours chose other things",
    ),
    "popular": ("Many people chose it", "It is widely chosen, which counts against it for you"),
    "niche": ("It is little known, which counts for it in your case", "Few people chose it"),
    "trending": ("Many people chose it lately", "Its pattern of demand counts against it"),
    "quiet": ("Its pattern of demand counts for it", "Few people chose it lately"),
    "same_period": (
        "It was in demand when you were shopping",
        "When it was in demand counts against it",
    ),
    "rating": ("It is rated well", "Its ratings hold it back"),
    "low_rating": ("Its ratings, though below average, count for it", "It is rated below average"),
    "cares_about": (
        "Reviewers praise its {aspect}, which you care about",
        "Its reviews are less good on {aspect}, which you care about",
    ),
    "avoids": (
        "Few reviewers complain of its {aspect}",
        "Reviewers complain of its {aspect}, which you want to avoid",
    ),
    "wanted_attribute": (
        "It has {attribute}, which you care about",
        "It has {attribute}, which you want to avoid",
    ),
    "variety": ("It adds variety to the list", "It resembles an item higher in the list"),
    "path": (
        "You praised the {aspect} of {source}, and this has {attribute}",
        "{attribute} was left out, because you criticised the {aspect} of {source}",
    ),
    "link": ("It shares {attribute} with {source}, {history}",) * 2,
    "need": ("Its reviews or description speak for “{aspect}”", "Little speaks for “{aspect}”"),
    "repeat": ("You have bought it before", "Your past orders of it count against it for now"),
    "other": ("Smaller signals together",) * 2,
}
# The words for several parts of one kind, each from another item of the history.
TOGETHER = {
    "similar_item": (
        "People who chose other items in your history tend to choose this too",
        "Other items in your history count against it",
    ),
    "similar_reviews": (
        "Its reviews resemble those of items in your history",
        "How its reviews compare with those of your items counts against it",
    ),
    "shared_attribute": (
        "It has things in common with items in your history, such as {shared}",
        "How its attributes compare with those of your items counts against it",
    ),
    "linked_item": (
        "The catalogue links it to items in your history",
        "Its links to items in your history count against it",
    ),
    "related_item": ("It is loosely related to items in your history",) * 2,
}
# The words for a shared attribute that shoppers may not see.
UNNAMED = {
    WORDS["shared_attribute"][0]: "It is much like {source}, {history}",
    TOGETHER["shared_attribute"][0]: "It is much like items in your history",
}
# What a customer did with an item that they have not rated.
TIES = {
    "purchase": "which you bought",
    "cart": "which you put in your cart",
    "view": "which you looked at",
    "click": "which you looked at",
    "in_cart": "which is in your cart",
}


@dataclass(slots=True)
class Wording:
    """What is needed to name things for one user."""

    item_id: Callable[[int], str]
    item_name: Callable[[int], str]
    shared: Callable[[int, int], str]
    """What two items have in common, or "" if shoppers may see none of it."""
    ratings: Mapping[int, float]
    """The user's rating of each item in their history, or NaN."""
    ties: Mapping[int, str] = field(default_factory=dict)
    """A key of `TIES` for each item that the user bought, looked at or has in their cart."""
    _sentences: dict[tuple[str, Part], str] = field(default_factory=dict)
    """Most of a list's reasons are worded as an earlier one was."""

    def reason(self, part: Part, value: float, item: int, several: bool = False) -> Reason:
        """`several` says that the value sums several parts of this kind, `part` the greatest."""
        kind, source, aspect, _, sentiment = part
        if kind not in WORDS:
            kind = "other"
        if kind == "long_shot" and item in self.ratings:
            kind = "seen"
        template = (TOGETHER if several else WORDS)[kind][(sentiment or value) < 0]
        if (text := self._sentences.get((template, part))) is None:
            text = self._sentence(template, part, item)
        named = None if several or source < 0 else self.item_id(source)
        return Reason(kind, value, text, named, aspect)

    def _sentence(self, template: str, part: Part, item: int) -> str:
        words = {"aspect": part.aspect, "attribute": part.attribute}
        if "{source}" in template:
            words["source"] = self.item_name(part.item)
            words["history"] = _verdict(self.ratings.get(part.item), self.ties.get(part.item))
        if "{shared}" in template:  # this differs with each item, so it is not kept
            shared = self.shared(part.item, item)
            return (template if shared else UNNAMED[template]).format(shared=shared, **words) + "."
        text = self._sentences[template, part] = template.format_map(words) + "."
        return text


def _verdict(rating: float | None, tie: str | None) -> str:
    if tie == "in_cart":
        return TIES[tie]
    if rating is not None and rating >= LIKED_FROM:
        return "which you liked"
    if rating is not None and rating < DISLIKED_BELOW:
        return "which was not for you"
    if rating is None:
        return TIES[tie or "view"]
    return TIES[tie] if tie == "purchase" else "which you have tried"
