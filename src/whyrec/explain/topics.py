"""Group one product's verdicts by the feature that they are about."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple

import polars as pl

from whyrec.explain.vocabulary import REMEMBERED_WORDS, vocabulary
from whyrec.text.glossary import aspect_label

OVERALL = "overall"
# A phrase such as "pixel art" is a topic apart from "art" once so many reviews use it.
OWN_TOPIC_FROM = 3
# How near two features' vectors must be for one to be the other's translation.
TRANSLATION = 0.6
# How much a star of difference from the product's mean adds to the weight of a review.
STAR_WEIGHT = 0.35
# People write "this camera" of the product, and "the zoom" of its parts.
POINTED_AT = 0.2
# A verdict on the product as a whole tells a shopper less than the stars do.
WHOLE_WEIGHT = 0.4


class _Mention(NamedTuple):
    place: int
    row: int
    sentiment: int
    rating: float | None
    aspect: str | None
    term: str | None
    language: str | None
    opinion: tuple[str | None, int | None]
    """The sentence, and where the opinion starts in it."""
    is_pointed_at: bool
    """Whether the term follows "this", as the product's own name does."""


@dataclass(slots=True)
class Side:
    """A topic's praise, or its complaints."""

    places: list[int] = field(default_factory=list)
    """Rows of the product's judged mentions, the best to quote first."""
    reviews: int = 0
    weight: float = 0.0
    """The reviews, each counting for more the further this side moves the stars."""


_NOBODY = Side()


@dataclass(slots=True)
class Topic:
    key: str
    aspect: str | None
    features: dict[str | None, str]
    """The usual spelling of its noun in each language, the most used language first."""
    is_whole: bool
    """Whether it is about the product as a whole."""
    praise: Side
    complaints: Side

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


def grouping_columns() -> dict[str, pl.Expr]:
    """What `topics_of` needs besides the judged mentions' own columns."""
    start, text = pl.col("opinion_start"), pl.col("quote")
    return {
        "opinion": pl.when(pl.col("term").is_null()).then(
            text.str.slice(start, (pl.col("opinion_end") - start).clip(0))
        ),
        "before": text.str.head(pl.col("start").clip(0)).str.tail(12).str.to_lowercase(),
    }


def topics_of(judged: pl.DataFrame) -> list[Topic]:
    """One product's topics, the weightiest first. Each mention is in exactly one."""
    named: dict[tuple[str, ...], list[_Mention]] = defaultdict(list)
    implied: list[tuple[tuple[str, ...], _Mention]] = []
    columns = judged.select("opinion", "before", "quote", "opinion_start", *_Mention._fields[1:-2])
    for place, (opinion, before, quote, start, *rest) in enumerate(columns.rows()):
        term, language = rest[-2:]
        mention = _Mention._make(
            (place, *rest, (quote, start), _ends_by_pointing(before, language))
        )
        if term is None:
            implied.append((stems_of(opinion or "", language), mention))
        else:
            named[stems_of(term, language)].append(mention)
    groups = _fold_phrases(named)
    _add_implied(groups, implied)
    _merge_translations(groups)
    ratings = {m.row: m.rating for group in groups.values() for m in group if m.rating is not None}
    mean = fmean(ratings.values()) if ratings else 0.0
    topics = [_topic(key, sorted(group), mean) for key, group in groups.items()]
    return sorted(topics, key=_precedence)


@lru_cache(REMEMBERED_WORDS)
def stems_of(text: str, language: str | None) -> tuple[str, ...]:
    """What a term or an opinion says in particular. It is empty for "a great product"."""
    words = vocabulary(language)
    stems = [words.synonyms.get(s, s) for s in words.stems(text) if s not in words.general]
    stems = [stem for stem in dict.fromkeys(stems) if stem not in words.wholes]
    return tuple([stem for stem in stems if stem not in words.light] or stems)


def _ends_by_pointing(before: str | None, language: str | None) -> bool:
    return (before or "").rstrip().rpartition(" ")[2] in vocabulary(language).demonstratives


def _fold_phrases(named: dict[tuple[str, ...], list[_Mention]]) -> dict[str, list[_Mention]]:
    """A rare phrase joins the most judged topic that shares a word with it."""
    groups: dict[str, list[_Mention]] = defaultdict(list)
    sizes = {stems: _reviews(mentions) for stems, mentions in named.items()}
    owners: dict[str, str] = {}
    for stems in sorted(named, key=lambda s: (len(s) > 1, -sizes[s], s)):
        key = " ".join(stems) or OVERALL
        if len(stems) > 1 and sizes[stems] < OWN_TOPIC_FROM:
            # A phrase's head is its last word in English, German and Dutch, and else its first.
            head_last = named[stems][0].language in (None, "en", "de", "nl")
            key = next(
                (owners[s] for s in (stems[::-1] if head_last else stems) if s in owners), key
            )
        if key == " ".join(stems):
            for stem in stems:
                owners.setdefault(stem, key)
        groups[key] += named[stems]
    return groups


def _add_implied(
    groups: dict[str, list[_Mention]], implied: list[tuple[tuple[str, ...], _Mention]]
) -> None:
    """A verdict with no term joins the feature that it names, or its aspect, or its own kind."""
    features = set(groups)
    uses = Counter(stem for stems, _ in implied for stem in stems)
    judged = {
        m.opinion: key for key, group in groups.items() for m in group if m.opinion[1] is not None
    }
    for stems, mention in implied:
        if not stems and mention.opinion in judged:
            key = judged[mention.opinion]  # "great" says nothing beside "great sound"
        elif named := [stem for stem in stems if stem in features]:
            key = named[0]
        elif mention.aspect is not None:
            translated = aspect_label(mention.aspect, mention.language or "en")
            key = " ".join(stems_of(translated, mention.language))
            if key not in features:
                key = " ".join(stems_of(mention.aspect, None)) or mention.aspect
        else:
            key = " ".join(stems) or OVERALL
            if len(stems) > 2:
                key = max(stems, key=uses.__getitem__)
        groups[key].append(mention)
    # "Use", which the tagger finds in "easy to use", is no topic apart from "ease of use".
    for aspect in {mention.aspect for _, mention in implied if mention.aspect is not None}:
        stems = stems_of(aspect, None)
        for stem in stems if len(stems) > 1 and " ".join(stems) in groups else ():
            groups[" ".join(stems)] += groups.pop(stem, [])


def _merge_translations(groups: dict[str, list[_Mention]]) -> None:
    """A feature in another language joins the nearest of those that more reviews speak of."""
    terms = {key: next((m for m in group if m.term), None) for key, group in groups.items()}
    nouns = [(key, m) for key, m in terms.items() if m is not None and key != OVERALL]
    if len({m.language or "en" for _, m in nouns}) < 2:
        return
    from whyrec.text.vectors import embed

    nouns.sort(key=lambda noun: (-len(groups[noun[0]]), noun[0]))
    vectors = embed([(m.term or "").lower() for _, m in nouns])
    languages = [{m.language or "en"} for _, m in nouns]
    for place, (key, _) in enumerate(nouns):
        likeness = vectors[:place] @ vectors[place]
        near = sorted((likeness >= TRANSLATION).nonzero()[0].tolist(), key=lambda i: -likeness[i])
        for other in near:
            if nouns[other][0] in groups and languages[other].isdisjoint(languages[place]):
                groups[nouns[other][0]] += groups.pop(key)
                languages[other] |= languages[place]
                break


def _topic(key: str, mentions: list[_Mention], mean_rating: float) -> Topic:
    termed = [mention for mention in mentions if mention.term]
    # One stray term does not name a topic that is otherwise implied, such as "easy to use".
    is_named = 5 * len(termed) >= len(mentions) and key != OVERALL
    aspects = [mention.aspect for mention in mentions]
    aspect = next((name for name in set(aspects) if 2 * aspects.count(name) > len(aspects)), None)
    pointed_at = sum([mention.is_pointed_at for mention in termed])
    is_whole = key == OVERALL or pointed_at > POINTED_AT * (2 if aspect else 1) * len(termed)
    features = _features(termed) if is_named else {}
    aspect = None if is_whole and not is_named else aspect

    def remoteness(mention: _Mention) -> tuple[bool, bool]:
        is_usual = (mention.term or "").lower() == features.get(mention.language, "").lower()
        return mention.aspect != aspect, not is_usual

    # A sentence that uses the topic's own noun is the surest to be about it.
    mentions = sorted(mentions, key=remoteness) if len(mentions) > 1 else mentions
    praise = _side([m for m in mentions if m.sentiment > 0], 1, mean_rating)
    complaints = _side([m for m in mentions if m.sentiment < 0], -1, mean_rating)
    return Topic(key, aspect, features, is_whole, praise, complaints)


def _features(termed: list[_Mention]) -> dict[str | None, str]:
    spellings: dict[tuple[str | None, str], list[str]] = {}
    for mention in termed:
        term = " ".join((mention.term or "").split())
        spellings.setdefault((mention.language, term.lower()), []).append(term)
    features: dict[str | None, str] = {}
    for (language, lowered), uses in sorted(spellings.items(), key=lambda each: -_claim(each[1])):
        # German writes its nouns with a capital, and an acronym keeps its own.
        keeps_case = language == "de" or (uses[0].isupper() and len(lowered) <= 4)
        features.setdefault(language, uses[0] if keeps_case else lowered)
    return features


def _claim(uses: list[str]) -> int:
    """Two words, such as "battery life", win unless one is used more than twice as often."""
    return len(uses) * (2 if len(uses) > 1 and uses[0].count(" ") == 1 else 1)


def _side(mentions: list[_Mention], sign: int, mean_rating: float) -> Side:
    if not mentions:
        return _NOBODY
    ratings = {m.row: m.rating for m in mentions}
    moves = [sign * (rating - mean_rating) for rating in ratings.values() if rating is not None]
    weight = len(ratings) + STAR_WEIGHT * max(sum(moves), 0)
    return Side([m.place for m in mentions], len(ratings), weight)


def _reviews(mentions: Iterable[_Mention]) -> int:
    return len({mention.row for mention in mentions})


def _precedence(topic: Topic) -> tuple[float, int]:
    weight = topic.praise.weight + topic.complaints.weight
    return -weight * (WHOLE_WEIGHT if topic.is_whole else 1), topic.best_place
