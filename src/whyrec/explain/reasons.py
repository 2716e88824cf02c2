"""A score's parts, in plain words."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from whyrec.data.corpus import DISLIKED_BELOW, LIKED_FROM
from whyrec.explain.results import Reason
from whyrec.models.base import Contributions, Part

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
# A drag on the score is worth its own line if it is this large beside the greatest part.
NOTABLE_DRAG = 0.5
NEGLIGIBLE = 0.03
# What the caller asked for is always accounted for by name.
REQUESTED = frozenset({"disliked_item", "cares_about", "avoids", "wanted_attribute"})


@dataclass(slots=True)
class Wording:
    """What is needed to name things for one user."""

    item_id: Callable[[int], str]
    item_name: Callable[[int], str]
    shared: Callable[[int, int], str]
    """What two items have in common."""
    ratings: Mapping[int, float]
    """The user's rating of each item in their history, or NaN."""

    def reason(self, part: Part, value: float, item: int, *, several: bool = False) -> Reason:
        text = (TOGETHER if several else WORDS)[part.kind][(part.sentiment or value) < 0]
        if part.item < 0:
            words = text.format(aspect=part.aspect, attribute=part.attribute)
            return Reason(part.kind, value, words + ".", None, part.aspect)
        rating = self.ratings.get(part.item, np.nan)
        words = text.format(
            source=self.item_name(part.item),
            history="which you liked"
            if rating >= LIKED_FROM
            else "which was not for you"
            if rating < DISLIKED_BELOW
            else "which you have tried",
            shared=self.shared(part.item, item) if "{shared}" in text else "",
            aspect=part.aspect,
            attribute=part.attribute,
        )
        return Reason(
            part.kind, value, words + ".", None if several else self.item_id(part.item), part.aspect
        )


def reasons_for(
    items: Sequence[int],
    scores: Sequence[float],
    contributions: Contributions,
    wording: Wording,
    count: int,
) -> list[list[Reason]]:
    """For each item: its greatest parts, what was asked for, any notable drag, and the rest.

    A long history makes many small parts of one kind. After the first few, they share a line.
    """
    parts, values = contributions
    rows, first = np.arange(len(items))[:, None], np.argsort(-values, axis=1)[:, : count - 1]
    leading = np.maximum(values[rows, first], 0)
    rest = values.copy()
    rest[rows, first] -= leading
    members: dict[str | int, list[int]] = {}
    for column, part in enumerate(parts):
        members.setdefault(part.kind if part.kind in TOGETHER else column, []).append(column)
    lines = list(members.values())
    totals = np.stack([rest[:, columns].sum(axis=1) for columns in lines], axis=1)
    requested = [i for i, columns in enumerate(lines) if parts[columns[0]].kind in REQUESTED]

    explained = []
    for row, (item, total) in enumerate(zip(items, totals.tolist(), strict=True)):
        top = leading[row].tolist()
        greatest = max(*top, *total, 0)
        floor = NEGLIGIBLE * greatest
        reasons = [
            wording.reason(parts[i], value, item)
            for i, value in zip(first[row].tolist(), top, strict=True)
            if value > floor
        ]
        order = sorted(range(len(lines)), key=total.__getitem__, reverse=True)
        chosen = [i for i in order[: count - 1] if total[i] > floor]
        chosen += [i for i in requested if abs(total[i]) > floor and i not in chosen][:count]
        if order[-1] not in chosen and -total[order[-1]] > NOTABLE_DRAG * greatest:
            chosen.append(order[-1])
        for i in chosen:
            shares = rest[row, lines[i]] * np.sign(total[i])
            part = parts[lines[i][shares.argmax()]]
            reasons.append(
                wording.reason(part, total[i], item, several=int(np.count_nonzero(shares)) > 1)
            )
        # This is what the other parts really add up to, so a model that misreports shows it.
        other = sum(top) + sum(total) - sum(reason.contribution for reason in reasons)
        if abs(other) > 1e-6 * abs(scores[row]) or not reasons:
            reasons.append(wording.reason(Part("other"), other, item))
        explained.append(reasons)
    return explained
