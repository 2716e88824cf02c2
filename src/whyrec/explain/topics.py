"""One product's topics: what its verdicts on one feature add up to."""

import zlib
from dataclasses import dataclass, field
from statistics import fmean

import polars as pl

from whyrec.explain.aspect_words import AspectWords
from whyrec.explain.grouping import OVERALL, Group, Mention, groups_of
from whyrec.explain.subjects import PointedAt
from whyrec.explain.vocabulary import stems_of, vocabulary

# How much a star of difference from the product's mean adds to the weight of a review.
STAR_WEIGHT = 0.35
# A verdict on the product as a whole tells a shopper less than the stars do, and one that names no
# feature tells less than one that does.
WHOLE_WEIGHT, UNNAMED_WEIGHT = 0.4, 0.7
# The tagger is sure of fewer complaints than praises, so each stands for more.
COMPLAINT_WEIGHT = 1.5
# A term is a noun if this share of its uses plainly show it to be one.
NOUN_USES = 0.2
# A spelling names a topic only if it is used so often for each verdict with no term.
NAMING_SHARE = 0.2


@dataclass(slots=True)
class Side:
    """A topic's praise, or its complaints."""

    places: list[int] = field(default_factory=list)
    """Rows of the product's judged mentions, the best to quote first."""
    on_topic: int = 0
    """So many of the first `places` are known to be about the topic, and may be quoted on it."""
    reviews: int = 0
    weight: float = 0.0
    """The reviews, each counting for more the further this side moves the stars."""


_NOBODY = Side()


@dataclass(slots=True)
class Topic:
    key: str
    aspect: str | None
    """The shop's aspect that it is known to belong to."""
    quality: str | None
    """The aspect, the shop's or a universal one, that names it where it has no noun."""
    features: dict[str | None, str]
    """The usual spelling of its noun in each language, the most used language first."""
    is_name: bool
    """Whether that noun is a name, which may be a maker's or another product's."""
    is_part: bool
    """Whether several reviews speak of it as one of the product's parts."""
    praise: Side
    complaints: Side

    @property
    def is_whole(self) -> bool:
        """Whether it is about the product as a whole."""
        return self.key == OVERALL

    @property
    def kind(self) -> str:
        """What "tone" shares with "sound", and "level design" with "design"."""
        return self.quality or self.key.rpartition(" ")[2]

    @property
    def reviews(self) -> int:
        return self.praise.reviews + self.complaints.reviews

    @property
    def best_place(self) -> int:
        return min(self.praise.places[:1] + self.complaints.places[:1])

    @property
    def public_key(self) -> str:
        """The key itself is made of reviewers' words, which nobody has moderated."""
        return f"{zlib.crc32(self.key.encode()):08x}"

    def feature(self, language: str | None) -> str | None:
        return self.features.get(language) or next(iter(self.features.values()), None)


def topics_of(judged: pl.DataFrame, pointed_at: PointedAt, words: AspectWords) -> list[Topic]:
    """One product's topics, the weightiest first. Each mention is in exactly one."""
    ratings = dict(judged.select("row", "rating").drop_nulls().rows())
    mean = fmean(ratings.values()) if ratings else 0.0
    lifts = {row: rating - mean for row, rating in ratings.items()}
    groups = groups_of(judged, pointed_at, words)
    # "Software overall" would be confusing beside a point on the software.
    nouns = {
        language: noun
        for language, noun in pointed_at.nouns.items()
        if " ".join(stems_of(noun.lower(), language)) not in groups
    }
    topics = [
        _topic(key, group, nouns if key == OVERALL else _features(key, group), lifts, words)
        for key, group in groups.items()
    ]
    return sorted(topics, key=_precedence)


def _topic(
    key: str,
    group: Group,
    features: dict[str | None, str],
    lifts: dict[int, float],
    words: AspectWords,
) -> Topic:
    is_name = key != OVERALL and bool(features) and _is_name(*next(iter(features.items())), group)
    is_part = len({mention.row for mention in group.named if mention.is_part}) > 1

    def is_unusual(mention: Mention) -> bool:
        return mention.words != features.get(mention.language, "").lower()

    # A sentence that uses the topic's own noun is the surest to be about it.
    named = sorted(sorted(group.named), key=is_unusual) if len(group.named) > 1 else group.named
    known = [*named, *sorted(group.implied)] if features else sorted([*named, *group.implied])
    quality = None if key == OVERALL else _usual_aspect(key, group)
    aspect = quality if quality is not None and words.is_shops(quality) else None
    sides = (_side(known, group.loose, sign, lifts) for sign in (1, -1))
    return Topic(key, aspect, quality, features, is_name, is_part, *sides)


def _usual_aspect(key: str, group: Group) -> str | None:
    count = len(group.named) + len(group.implied)
    for name, uses in group.aspects.items():
        if 2 * uses >= count or key == " ".join(stems_of(name, None)):
            return name
    return None


def _is_name(language: str | None, noun: str, group: Group) -> bool:
    words = vocabulary(language)
    if language == "de" or noun.lower() in words.extra:
        return False
    if capitals := [mention.is_name for mention in group.named if mention.is_name is not None]:
        return 2 * sum(capitals) > len(capitals)
    # It only ever opens a sentence.
    is_capitalised = len(group.named) > 1 and all((m.term or "").istitle() for m in group.named)
    return is_capitalised and not words.is_common(noun.removesuffix("s"))


def _features(key: str, group: Group) -> dict[str | None, str]:
    spellings: dict[tuple[str | None, str], list[Mention]] = {}
    for mention in [*group.named, *(mention for mention in group.loose if mention.is_named)]:
        spellings.setdefault((mention.language, _noun_in(mention, key)), []).append(mention)
    features: dict[str | None, str] = {}
    for (language, noun), uses in sorted(spellings.items(), key=lambda each: -_claim(*each)):
        # One stray term does not name a topic that is otherwise implied, such as "easy to use".
        is_usual = len(uses) >= NAMING_SHARE * len(group.implied)
        if language not in features and is_usual and _is_noun(noun, uses):
            # German writes its nouns with a capital, and an acronym keeps its own.
            written = (uses[0].term or "").split()[-len(noun.split()) :]
            is_acronym = len(noun) <= 4 and all((m.term or "")[-2:].isupper() for m in uses)
            keeps_case = language == "de" or is_acronym
            features[language] = " ".join(written if keeps_case else noun.split())
    return features


def _noun_in(mention: Mention, key: str) -> str:
    """Of "mic clip", only "clip" can name the verdicts on every clip. Of "clip size", nothing."""
    if (mention.language or "en") != "en" or " ".join(stems_of(mention.words, "en")) == key:
        return mention.words
    head = mention.words.rpartition(" ")[2]
    return head if stems_of(head, "en") == (key,) else ""


def _is_noun(term: str, uses: list[Mention]) -> bool:
    words, said = vocabulary(uses[0].language), term.split()
    ends = {*said[:1], *said[-1:]}
    return (
        bool(said)
        and ends.isdisjoint(words.function)
        and ends.isdisjoint(words.verbs)
        and sum([mention.is_noun for mention in uses]) >= NOUN_USES * len(uses)
    )


def _claim(spelling: tuple[str | None, str], uses: list[Mention]) -> int:
    """Two words, such as "battery life", win unless one is used over three times as often."""
    return len(uses) * (3 if len(uses) > 1 and spelling[1].count(" ") == 1 else 1)


def _side(known: list[Mention], loose: list[Mention], sign: int, lifts: dict[int, float]) -> Side:
    mentions = [mention for mention in known if mention.sentiment == sign]
    on_topic = len(mentions)
    mentions += [mention for mention in loose if mention.sentiment == sign]
    if not mentions:
        return _NOBODY
    rows = {mention.row for mention in mentions}
    moved = sign * sum([lifts.get(row, 0.0) for row in sorted(rows)])
    weight = len(rows) + STAR_WEIGHT * max(moved, 0)
    return Side([mention.place for mention in mentions], on_topic, len(rows), weight)


def _precedence(topic: Topic) -> tuple[float, int]:
    weight = topic.praise.weight + COMPLAINT_WEIGHT * topic.complaints.weight
    scale = WHOLE_WEIGHT if topic.is_whole else 1 if topic.features else UNNAMED_WEIGHT
    return -weight * scale, topic.best_place
