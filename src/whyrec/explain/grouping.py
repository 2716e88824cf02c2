"""Group one product's verdicts by the feature that they are about."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from whyrec.explain.aspect_words import UNIVERSAL, AspectWords
from whyrec.explain.subjects import PointedAt, term_columns
from whyrec.explain.vocabulary import stems_of, vocabulary
from whyrec.text.glossary import aspect_label

OVERALL = "overall"
# A phrase such as "pixel art" is a topic apart from "art" once so many reviews use it.
OWN_TOPIC_FROM = 3
# How near two features' vectors must be for one to be the other's translation.
TRANSLATION = 0.6
# A noun is the product, or the customer's own thing, if it follows "this" or "my" so often for each
# verdict on it.
POINTED_AT = 0.25
# One review's verdict with no term is a topic only in a sentence of at most so many characters.
LONE_REMARK = 45
# A feature's usual spellings are among so many of its first uses.
TERMS_TRIED = 8

Stems = tuple[str, ...]


class Mention(NamedTuple):
    """The fields are columns of the judged mentions, or of `grouping_columns`."""

    place: int
    row: int
    sentiment: int
    aspect: str | None
    language: str | None
    term: str | None
    is_named: bool
    words: str
    """The term, or else the opinion, in lower case."""
    cue: str | None
    opinion: int | None
    """The same for the mentions that one opinion gives."""
    is_trusted: bool
    """Whether its aspect was named outright, as an LLM or a shop's own table does."""
    is_brief: bool
    is_direct: bool
    """Whether its term stands where the opinion is sure to be about it."""
    is_part: bool | None
    """Whether it is spoken of as "the strap", or as in "strap is", as a product's parts are."""
    is_noun: bool
    is_name: bool | None


@dataclass(slots=True)
class Group:
    named: list[Mention] = field(default_factory=list)
    """Those whose term is the feature."""
    implied: list[Mention] = field(default_factory=list)
    """Those that are known to be about it, and do not name it."""
    loose: list[Mention] = field(default_factory=list)
    """Those that count here for want of a better place, as "volume knob" does under "volume"."""
    aspects: dict[str, int] = field(default_factory=dict)
    """How many of `named` and `implied` are known to be on each aspect."""

    @property
    def mentions(self) -> list[Mention]:
        return self.named + self.implied + self.loose

    def add(self, other: "Group") -> None:
        self.named += other.named
        self.implied += other.implied
        self.loose += other.loose
        for aspect, count in other.aspects.items():
            self.vouch(aspect, count)

    def vouch(self, aspect: str, count: int = 1) -> None:
        self.aspects[aspect] = self.aspects.get(aspect, 0) + count


Groups = defaultdict[str, Group]


@lru_cache(1)
def grouping_columns(words: AspectWords) -> dict[str, pl.Expr]:
    """What `groups_of` needs besides the judged mentions' own columns."""
    start, stop, text = pl.col("opinion_start"), pl.col("opinion_end"), pl.col("quote")
    term = pl.col("term").str.to_lowercase()
    # In "takes good pictures" the tagger's term is the verb, which is rather part of the opinion.
    is_verb = term.is_in(sorted(vocabulary("en").verbs)) & pl.col("aspect").is_null()
    is_named = term.is_not_null() & ~is_verb
    opinion = text.str.slice(start, (stop - start).clip(0)).str.to_lowercase()
    said = pl.concat_str(term, opinion, separator=" ", ignore_nulls=True)
    return term_columns() | {
        "is_named": is_named,
        "words": pl.when(is_named).then(term).otherwise(said),
        "cue": words.cue_column(~is_named),
        "opinion": text.hash() + start.cast(pl.UInt64, strict=False),
        "is_trusted": pl.col("relevance").is_null(),
        "is_brief": (
            (text.str.len_chars() <= LONE_REMARK) & ~text.str.contains(r"(?i)\b(i|my|we)\b")
        ).fill_null(False),
    }


def groups_of(judged: pl.DataFrame, pointed_at: PointedAt, words: AspectWords) -> dict[str, Group]:
    """By key, which is the feature's stems. Each mention is in exactly one group."""
    named: dict[Stems, list[Mention]] = defaultdict(list)
    implied: list[Mention] = []
    columns = [judged[name].to_list() for name in Mention._fields[1:]]
    for mention in map(Mention._make, zip(range(len(judged)), *columns, strict=True)):
        if not mention.is_named:
            implied.append(mention)
        else:
            named[stems_of(mention.words, mention.language)].append(mention)
    groups = _fold_phrases(named, words)
    _fold_wholes(groups, pointed_at)
    _add_implied(groups, implied, words)
    _merge_translations(groups)
    return groups


def _fold_phrases(named: dict[Stems, list[Mention]], words: AspectWords) -> Groups:
    """A rare phrase joins the topic that one of its words is, by preference its head."""
    groups: Groups = defaultdict(Group)
    for stems in sorted(named, key=len):
        mentions, key, is_loose = named[stems], " ".join(stems), False
        language = mentions[0].language
        if vocabulary(language).vague.issuperset(stems):
            _add_to_whole(groups, mentions, is_about_it=True)
            continue
        if "".join(stems) in groups:
            key = "".join(stems)  # "touch pad" is "touchpad"
        elif len(stems) > 1 and _reviews(mentions) < OWN_TOPIC_FROM:
            head, *others = stems[::-1] if vocabulary(language).is_head_last else stems
            owner = next((stem for stem in (head, *others) if stem in groups), key)
            key, is_loose = owner, owner in others
        group = groups[key]
        for mention in mentions:
            if is_loose or not mention.is_direct:
                group.loose.append(mention)
                continue
            group.named.append(mention)
            if (aspect := mention.aspect) is not None and (
                mention.is_trusted or words.names(stems, aspect, mention.language)
            ):
                group.vouch(aspect)
    return groups


def _fold_wholes(groups: Groups, pointed_at: PointedAt) -> None:
    """A verdict on "this strap", or on how "my guitar" now sounds, is on the product as a whole."""
    most_pointed = max(pointed_at.as_product.values(), default=0)
    for key, group in list(groups.items()):
        # People also write "this price" and "my sound".
        if key == OVERALL or group.aspects:
            continue
        mentions = group.mentions
        head = key.split()[-vocabulary(mentions[0].language).is_head_last]
        count = len(mentions)
        least = max(min(count, 2), POINTED_AT * count)
        is_product = pointed_at.as_product[head] >= max(least, POINTED_AT * most_pointed)
        is_stray = not group.named and _reviews(mentions) < OWN_TOPIC_FROM
        if is_product or pointed_at.as_own[head] >= 1.5 * least or is_stray:
            del groups[key]
            _add_to_whole(groups, mentions, is_about_it=is_product)


def _add_to_whole(groups: Groups, mentions: list[Mention], *, is_about_it: bool) -> None:
    """Any complaint is worth a shopper's reading there, but praise of some detail is not."""
    whole = groups[OVERALL]
    for mention in mentions:
        (whole.implied if is_about_it or mention.sentiment < 0 else whole.loose).append(mention)


def _add_implied(groups: Groups, implied: list[Mention], words: AspectWords) -> None:
    """A verdict with no term joins the feature that it names, or its aspect, or its own kind."""
    features = set(groups) - {OVERALL}
    judged: dict[int | None, str] = {
        m.opinion: key for key, group in groups.items() for m in group.mentions if m.opinion
    }
    cues = Counter(words.implied_by(cue) for cue in {m.cue for m in implied} if cue is not None)
    own_kind: dict[Stems, list[Mention]] = defaultdict(list)
    for mention in implied:
        language, aspect = mention.language, _implied_aspect(mention, words)
        stems = stems_of(mention.words, language)
        key = aspect and _key_of_aspect(aspect, language, features)
        # One cue does not show that a product has a quality which its shop's others lack.
        if aspect and not (words.is_shops(aspect) or key in features or cues[aspect] > 1):
            aspect = key = None
        if len(stems) == 1 and key is None:
            noun = vocabulary(language).qualities.get(stems[0])
            key = noun if noun in features else None
        if (key := next((stem for stem in stems if stem in features), key)) is not None:
            # "Repetitive" implies gameplay, but not in "repetitive music".
            is_taken = judged.get(mention.opinion, key) not in (key, OVERALL)
            # "End up" has the stem of "ending", and is not about it.
            is_mere_stem = aspect is None and key in stems and not _has_term(mention, groups[key])
            if is_mere_stem or (is_taken and aspect not in UNIVERSAL):
                groups[key].loose.append(mention)
                continue
            groups[key].implied.append(mention)
            if aspect is not None:
                groups[key].vouch(aspect)
        elif mention.opinion in judged:
            groups[judged[mention.opinion]].loose.append(mention)  # its term is there already
        else:
            own_kind[() if vocabulary(language).vague.issuperset(stems) else stems].append(mention)
    for stems, mentions in own_kind.items():
        if stems and (mentions[0].is_brief or _reviews(mentions) > 1):
            groups[" ".join(stems)].implied += mentions
        else:
            _add_to_whole(groups, mentions, is_about_it=not stems)
    # "Use", which the tagger finds in "easy to use", is no topic apart from "ease of use".
    for aspect in cues:
        stems = stems_of(aspect, None)
        for stem in stems if len(stems) > 1 and " ".join(stems) in groups else ():
            groups[" ".join(stems)].add(groups.pop(stem, Group()))


def _has_term(mention: Mention, group: Group) -> bool:
    terms = {term.words.removesuffix("s") for term in group.named[:TERMS_TRIED]}
    return not terms.isdisjoint(word.removesuffix("s") for word in mention.words.split())


def _implied_aspect(mention: Mention, words: AspectWords) -> str | None:
    """The tagger's English verdicts need a cue, and not the mere likeness of vectors."""
    if mention.is_trusted or mention.language != "en" or mention.opinion is None:
        return mention.aspect
    if mention.cue is None:
        return None
    aspect = words.implied_by(mention.cue)
    return aspect if mention.aspect == (aspect if words.is_shops(aspect) else None) else None


def _key_of_aspect(aspect: str, language: str | None, features: set[str]) -> str:
    translated = " ".join(stems_of(aspect_label(aspect, language or "en"), language))
    return translated if translated in features else " ".join(stems_of(aspect, None)) or aspect


def _merge_translations(groups: Groups) -> None:
    """A feature in another language joins the nearest of those that more reviews speak of."""
    nouns = [(key, g.named[0]) for key, g in groups.items() if g.named and key != OVERALL]
    if len({m.language or "en" for _, m in nouns}) < 2:
        return
    from whyrec.text.vectors import embed

    nouns.sort(key=lambda noun: (-len(groups[noun[0]].named), noun[0]))
    vectors = embed([m.words for _, m in nouns])
    languages = [{m.language or "en"} for _, m in nouns]
    for place, (key, _) in enumerate(nouns):
        likeness = vectors[:place] @ vectors[place]
        near = sorted((likeness >= TRANSLATION).nonzero()[0].tolist(), key=lambda i: -likeness[i])
        for other in near:
            if nouns[other][0] in groups and languages[other].isdisjoint(languages[place]):
                groups[nouns[other][0]].add(groups.pop(key))
                languages[other] |= languages[place]
                break


def _reviews(mentions: Iterable[Mention]) -> int:
    return len({mention.row for mention in mentions})
