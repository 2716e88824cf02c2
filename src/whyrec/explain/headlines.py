"""One sentence for the shopper on each card of a list. No two cards get the same one."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, combinations, pairwise
from statistics import median
from typing import NamedTuple

import numpy as np

from whyrec.data.corpus import LIKED_FROM
from whyrec.explain.languages import messages
from whyrec.explain.praised import Praised
from whyrec.explain.wording import Wording
from whyrec.models.base import Contributions, Part

# An item of the history is credited only if it gives this share of all that raises the score,
# and this share of what the greatest such item gives.
LEAST_CREDIT, BESIDE_THE_GREATEST = 0.08, 0.6
SOURCES_WEIGHED = 3
LONGEST_TITLE = 70
WELL_RATED, ENOUGH_CUSTOMERS = 4.0, 3
# The parts of a score that are about the item itself, and the headline for each.
_DIRECT = {
    "cares_about": "cared_for",
    "wanted_attribute": "wanted",
    "carted": "carted",
    "viewed": "viewed",
}
_MAKERS = re.compile(
    r"brand|mar[ck][ae]|marque|merk|manufacturer|hersteller|developer|publisher|author"
)
_KINDS = re.compile(r"categor|catégor|kategorie|genre|tags?$|type$|collection")


class Headline(NamedTuple):
    text: str
    source: int | None = None
    """The item of the customer's that it credits."""


class Facts(NamedTuple):
    """What is true of a product, whoever asks."""

    title: str | None
    """As `short_title` gives it."""
    praised: Mapping[str, Praised]
    """By key, the most telling first."""
    customers: int = 0
    ratings: int = 0
    mean_rating: float = 0.0


@dataclass(slots=True)
class Headlines:
    """Writes one list's."""

    wording: Wording
    facts_of: Callable[[list[int]], list[Facts]]
    shared_values: Callable[[int, int], Sequence[tuple[str, str]]]
    """The public attributes that two items have in common, the rarest first."""
    purchase_days: Mapping[int, Sequence[float]]
    """When the customer bought an item, once for each order. NaN where that is unknown."""
    praise_for: Callable[[int, Part], int]
    """How many of an item's reviews speak for what a part of the request asked for."""
    _facts: dict[int, Facts] = field(default_factory=dict)
    _written: set[str] = field(default_factory=set)
    _uses: dict[object, int] = field(default_factory=lambda: defaultdict(int))
    """How often the list has named each source and feature, so that it can vary them."""

    def write(self, items: Sequence[int], contributions: Contributions) -> list[Headline]:
        parts, values = contributions
        kinds = [part.kind for part in parts]
        floors = (LEAST_CREDIT * np.maximum(values, 0).sum(axis=1)).tolist()
        direct = [i for i, kind in enumerate(kinds) if kind in _DIRECT]
        is_alike = "alike" in kinds
        credited = [
            self._credited(*row) for row in zip(items, _sources(contributions), floors, strict=True)
        ]
        named = list({*items, *chain.from_iterable(credited)})
        self._facts = dict(zip(named, self.facts_of(named), strict=True))
        headlines = []
        for row, (item, sources) in enumerate(zip(items, credited, strict=True)):
            ties = [(s, "alike" if is_alike else self.wording.tie(s)) for s in sources]
            ties.sort(key=lambda tie: self._uses[tie[0]])
            own_parts = [parts[i] for i in direct if values[row, i] > floors[row]]
            for text, source, features in self._candidates(item, ties, own_parts, row + 1):
                if text not in self._written:
                    self._written.add(text)
                    for used in (source, *features):
                        self._uses[used] += 1
                    headlines.append(Headline(text[0].upper() + text[1:] + ".", source))
                    break
        return headlines

    def _credited(self, item: int, given: list[tuple[int, float]], floor: float) -> list[int]:
        """An item that got middling stars is no better a reason than one that was disliked."""
        floor = max(floor, BESIDE_THE_GREATEST * given[0][1] if given else 0)
        ratings = self.wording.ratings
        return [
            source
            for source, value in given
            if value > floor and source != item and not ratings.get(source, 5) < LIKED_FROM
        ]

    def _candidates(
        self, item: int, ties: list[tuple[int, str]], own_parts: list[Part], rank: int
    ) -> Iterator[tuple[str, int | None, Sequence[str]]]:
        """True sentences, the most telling first, each with the source and features it names."""
        said, own = messages(self.wording.language), self._facts[item]
        lines, title = said["headlines"], own.title
        this = title or said["words"]["this"]
        if days := self.purchase_days.get(item):
            yield self._habit(days, this), None, ()
        for part in own_parts:
            count = self.praise_for(item, part) if part.aspect else 0
            # A request for "name=value" would show the column's name.
            if count > 1 or (part.aspect is None and "=" not in (part.attribute or "")):
                line = lines[_DIRECT[part.kind]]
                yield line.format(**part._asdict(), count=count, title=this), None, ()

        uses, openings = self._uses, []
        praised = sorted(own.praised.values(), key=lambda praise: uses[praise.key] // 2)
        for source, tie in ties:
            name, theirs = self._facts[source][:2]
            # At most every other card opens with "Like", or the list would read as a form.
            if uses["like"] <= rank // 2 and (name or tie != "alike"):
                both = [praise for praise in praised if praise.key in theirs][:2]
                line = lines["alike" if tie == "alike" else "like" if name else "like_untitled"]
                if both:
                    text = line.format(
                        source=name, tie=said["ties"].get(tie), features=self._listed(both)
                    )
                    yield text, source, ["like", *[praise.key for praise in both]]
            if name:
                openings.append((source, said["openings"][tie].format(source=name)))

        joined = said["openings"]["joined"]
        for source, opening in openings:
            for fact, features in self._praise(praised):
                yield joined.format(opening=opening, fact=fact), source, features
            for fact in self._in_common(source, item):
                yield joined.format(opening=opening, fact=fact), source, ()
            if title:
                yield lines["suggestion"].format(opening=opening, title=title), source, ()
            for fact in self._standing(own):
                yield joined.format(opening=opening, fact=fact), source, ()
        for fact, features in self._praise(praised):
            yield fact, None, features
        for fact in self._standing(own):
            yield fact, None, ()
        if title:
            yield lines["look"].format(title=title), None, ()
        yield lines["place"].format(rank=rank), None, ()

    def _praise(self, praised: Sequence[Praised]) -> Iterator[tuple[str, list[str]]]:
        facts = messages(self.wording.language)["facts"]
        for pair in combinations(praised[:3], 2):
            yield facts["praised"].format(features=self._listed(pair)), [p.key for p in pair]
        for one in praised:
            yield (
                facts["counted"].format(count=one.reviews, features=self._listed([one])),
                [one.key],
            )

    def _in_common(self, source: int, item: int) -> Iterator[str]:
        """Only makers and categories, since other values mean little without a column's name."""
        facts = messages(self.wording.language)["facts"]
        for name, value in self.shared_values(source, item):
            kind = "same_maker" if _MAKERS.search(name) else _KINDS.search(name) and "same_kind"
            if kind and not name.endswith("id") and not re.search(r"\d{3}|_|^\W*\d*$", value):
                yield facts[kind].format(value=value)

    def _standing(self, own: Facts) -> Iterator[str]:
        said = messages(self.wording.language)
        if own.ratings >= ENOUGH_CUSTOMERS and own.mean_rating >= WELL_RATED:
            rating = f"{own.mean_rating:.1f}".replace(".", said["words"]["decimal"])
            yield said["facts"]["rated"].format(count=own.ratings, rating=rating)
        if own.customers >= ENOUGH_CUSTOMERS:
            yield said["facts"]["chosen"].format(count=own.customers)

    def _habit(self, days: Sequence[float], title: str) -> str:
        said = messages(self.wording.language)
        if (gap := _usual_gap(days)) is None:
            line: str = said["headlines"][{1: "once", 2: "twice"}.get(len(days), "times")]
            return line.format(title=title, count=len(days))
        unit, length = ("day", 1) if gap < 6 else ("week", 7) if gap < 56 else ("month", 30.4)
        count, numbers = round(gap / length), said["words"]["numbers"]
        number = numbers[count - 2] if count - 2 < len(numbers) else count
        period = said["words"][unit][count > 1].format(number=number)
        return str(said["headlines"]["cycle"].format(title=title, period=period))

    def _listed(self, praised: Sequence[Praised]) -> str:
        words = messages(self.wording.language)["words"]
        return f" {words['and']} ".join(
            [words["feature"].format(feature=p.feature) for p in praised]
        )


def _sources(contributions: Contributions) -> list[list[tuple[int, float]]]:
    """For each row, the items of the history that give it most, and how much they give."""
    parts, values = contributions
    origins = np.array([part.item for part in parts])
    columns = np.argsort(origins, kind="stable")[np.count_nonzero(origins < 0) :]
    if not len(columns):
        return [[] for _ in values]
    origins = origins[columns]
    [starts] = np.concatenate([[True], origins[1:] != origins[:-1]]).nonzero()
    totals = np.add.reduceat(values[:, columns], starts, axis=1)
    order = np.argsort(-totals, axis=1, kind="stable")[:, :SOURCES_WEIGHED]
    given = origins[starts[order]].tolist(), totals[np.arange(len(order))[:, None], order].tolist()
    return [list(zip(*row, strict=True)) for row in zip(*given, strict=True)]


def _usual_gap(days: Sequence[float]) -> float | None:
    """The days between purchases, if there were three or more and most came that far apart."""
    distinct = sorted({int(day) for day in days if not np.isnan(day)})
    gaps = [later - earlier for earlier, later in pairwise(distinct)]
    if len(gaps) < 2:
        return None
    usual = median(gaps)
    return usual if sum(abs(gap - usual) <= usual / 3 for gap in gaps) >= 0.66 * len(gaps) else None


def short_title(title: str | None) -> str | None:
    """A long title is cut where it turns to details."""
    if title is None or len(title) <= LONGEST_TITLE:
        return title
    cut = re.match(rf"(.{{15,{LONGEST_TITLE}}}?)(?:,| [-–|(\[]| with | for )", title)
    return cut[1] if cut else title[:LONGEST_TITLE].rpartition(" ")[0] + "…"
