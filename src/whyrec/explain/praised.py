"""The features that a headline may say a product is praised for."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import NamedTuple

from whyrec.explain.presenting import PresentedTopic, one_of_each_kind
from whyrec.explain.topics import Topic
from whyrec.explain.vocabulary import listed, vocabulary
from whyrec.text.aspects import NOT_ASPECTS

PRAISED_FEATURES = 6
PRAISES_FOR_A_COMPLAINT = 3


class Praised(NamedTuple):
    key: str
    feature: str
    reviews: int


def praised_features(
    topics: Iterable[Topic], presented: Callable[[Topic], PresentedTopic], titled: set[str]
) -> list[Praised]:
    """Those that several reviews praise and few fault, the most telling first.

    `titled` has the words of the product's title.
    """
    candidates = map(presented, sorted(filter(_is_praised, topics), key=_distinction))
    named = (each for each in candidates if _reads_well(each, titled))
    chosen = islice(one_of_each_kind(named), PRAISED_FEATURES)
    return [Praised(each.topic.key, each.name or "", each.topic.praise.reviews) for each in chosen]


def _is_praised(topic: Topic) -> bool:
    """A feature that is no aspect needs more to show that it is the product's own."""
    praise, needed = topic.praise, max(2, PRAISES_FOR_A_COMPLAINT * topic.complaints.reviews)
    if topic.is_whole or topic.is_name or praise.reviews < needed:
        return False
    return praise.on_topic >= 2 if topic.quality else praise.on_topic >= 3 and topic.is_part


def _reads_well(each: PresentedTopic, titled: set[str]) -> bool:
    """After "praised for its", an aspect does, and so does an ordinary noun."""
    said, english = (each.name or "").lower().split(), vocabulary("en")
    if titled.issuperset(said) or english.verbs.issuperset(said):
        return False
    if each.feature is None or next(iter(each.topic.features)) not in (None, "en"):
        return True
    if each.feature.isupper():
        return english.extra.issuperset(said)
    head = said[-1].removesuffix("s")
    is_ordinary = english.known(said) == said and listed("names").isdisjoint(said)
    return is_ordinary and head not in english.unfit and head not in NOT_ASPECTS.split()


def _distinction(topic: Topic) -> float:
    """Every product is praised for its price, so a shop-wide aspect's own name says less."""
    is_generic = topic.quality is not None and topic.feature(None) in (None, topic.quality)
    return -topic.praise.reviews * (0.4 if is_generic else 1)
