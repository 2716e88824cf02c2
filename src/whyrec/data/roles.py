"""Which column of a table of reviews or events plays which role."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from whyrec.data.messages import comma_list, shown
from whyrec.data.shops.common import NAMES, PERHAPS_ITEM_TITLES, UNCLEAR_NAMES
from whyrec.data.shops.layout import Layout
from whyrec.data.shops.layouts import LAYOUTS
from whyrec.data.table import RawTable, Wanted, header_key
from whyrec.data.values import statuses
from whyrec.data.values.cells import as_text
from whyrec.data.values.names import NAME_COLUMNS
from whyrec.data.values.ratings import Scale
from whyrec.data.values.times import DateOrder
from whyrec.errors import InputError

REVIEW_ROLES = ("user", "item", "rating", "time", "title", "text")
EVENT_ROLES = ("user", "item", "time", "order", "quantity", "price", "id")
# Each of these roles can have several columns. If the caller names one, only that one is used.
STATUS_ROLES = {
    "status": ("review_status", statuses.MODERATION_COLUMNS),
    "event": ("event", statuses.EVENT_COLUMNS | statuses.PERHAPS_EVENT_COLUMNS),
    "order_status": ("order_status", statuses.ORDER_STATUS_COLUMNS),
}
ITEM_ROLES = ("parent", "available")
ROLES = tuple(dict.fromkeys([*REVIEW_ROLES, *EVENT_ROLES, *STATUS_ROLES, *ITEM_ROLES]))

_FALSE_FRIENDS = ("note", "nota", "bewertung", "data")
_UNCLEAR = frozenset(map(header_key, UNCLEAR_NAMES))


@dataclass(frozen=True)
class ReadOptions:
    columns: Mapping[str, str] = field(default_factory=dict)
    """The header for a role, or several with commas. An empty one leaves the role unfilled."""

    keep: Sequence[str] = ()
    date_order: DateOrder | None = None
    rating_scale: Scale | None = None
    encoding: str | None = None
    partial: bool = False
    """Whether these are only a few of the shop's rows. Then all may be unusable, and nothing is
    guessed that only a whole file shows."""

    reviews_only: bool = False
    """For a slice of a large table. Events are left out, and so are ratings, whose scale a slice
    cannot tell. Repeated reviews are left in."""

    def __post_init__(self) -> None:
        if unknown := [role for role in self.columns if role not in ROLES]:
            raise InputError(f"--column takes {comma_list(ROLES)}, not {shown(unknown[0])}.")

    def headers_for(self, role: str) -> list[str]:
        given = self.columns.get(role, "")
        return [name.strip() for name in (given, *given.split(",")) if name.strip()]

    def wanted(self) -> Wanted:
        names = [name for role in NAMES for name in NAMES[role]]
        names += [name for layout in LAYOUTS for own in layout.columns.values() for name in own]
        names += [name for role in self.columns for name in self.headers_for(role)]
        names += [*PERHAPS_ITEM_TITLES, *statuses.STATUS_COLUMNS, *NAME_COLUMNS, *self.keep]
        return Wanted.named(names, keep_others=False)


def kept_name(name: str) -> str:
    """What a column that the caller keeps is called while it is read, apart from every role."""
    return f"\0kept {name}"


@dataclass(frozen=True)
class ActivityFile:
    """A table of reviews or events, with the columns that could play each role, best first."""

    table: RawTable
    layout: Layout | None
    candidates: Mapping[str, list[str]]
    holds_reviews: bool
    given_as_reviews: bool

    def by_role(self, options: ReadOptions) -> RawTable:
        """The columns under their roles' names. Those of statuses and names keep their headers."""
        table = self.table
        roles = [*EVENT_ROLES, "session", "item_title"]
        read = set(statuses.EVENT_STATUS_COLUMNS)
        if self.holds_reviews:
            roles += ["rating", "best_rating", "title", "text"]
            read |= statuses.REVIEW_STATUS_COLUMNS | NAME_COLUMNS
        headers = {role: self.candidates[role][0] for role in roles if self.candidates[role]}
        for role, (name, family) in STATUS_ROLES.items():
            # "Status" is the review's in a table of reviews, and the order's in any other.
            if role == "event" or self.holds_reviews == (role == "status"):
                if self.candidates[role] or options.columns.get(role) == "":
                    read -= family
                if self.candidates[role]:
                    headers[name] = self.candidates[role][0]
        headers |= {h: h for h in table.columns if header_key(h) in read and h not in headers}
        headers |= {kept_name(name): h for name in options.keep for h in table.find([name])}
        renamed = table.renamed(headers)
        if self.layout and self.layout.statuses:
            codes = statuses.columns_named(renamed.frame, statuses.header_keys("status status_id"))
            words = (as_text(cells).replace(dict(self.layout.statuses)) for cells in codes)
            renamed = replace(renamed, frame=renamed.frame.with_columns(words))
        return renamed


def activity_file(table: RawTable, options: ReadOptions, *, as_reviews: bool) -> ActivityFile:
    layout = next((layout for layout in LAYOUTS if layout.fits(table)), None)
    named = {role: table.find(options.headers_for(role))[:1] for role in options.columns}
    taken = {header for found in named.values() for header in found}
    candidates = {}
    for role in (*NAMES, *STATUS_ROLES):
        if named.get(role) or options.columns.get(role) == "":
            candidates[role] = named[role]
        else:
            found = table.find(_names_for(role, layout))
            candidates[role] = [header for header in found if header not in taken]

    for role in ("rating", "time"):
        candidates[role] = [h for h in candidates[role] if h in taken or _may_be(table, h)]
    clear = {
        role: [h for h in candidates[role] if h in taken or header_key(h) not in _UNCLEAR]
        for role in ("rating", "text")
    }
    has_events = any(header_key(header) in statuses.EVENT_COLUMNS for header in table.headers)
    is_log = (
        has_events or candidates["quantity"] or (candidates["order"] and not candidates["rating"])
    )
    if is_log and not clear["rating"]:
        candidates |= clear
    candidates["text"] = [h for h in candidates["text"] if h not in candidates["rating"][:1]]
    holds_reviews = as_reviews and bool(candidates["rating"] or candidates["text"])
    if not holds_reviews:
        candidates["item_title"] += table.find(PERHAPS_ITEM_TITLES)
    return ActivityFile(table, layout, candidates, holds_reviews, as_reviews)


def _may_be(table: RawTable, header: str) -> bool:
    """ "Note" is French for a rating, and "data" is Portuguese for a date. Their values tell."""
    if header_key(header) not in _FALSE_FRIENDS:
        return True
    sample = as_text(table.frame[header].drop_nulls().head(100))
    return 2 * int(sample.str.contains(r"^\s*[0-9★].{0,30}$").sum()) > len(sample)


def _names_for(role: str, layout: Layout | None) -> Iterator[str]:
    own = layout.columns.get(role, ()) if layout else ()
    if role in ("user", "item"):
        yield role
    yield from own
    if not (own and role == "id"):
        yield from NAMES.get(role, ())


def check_columns(files: Sequence[ActivityFile], options: ReadOptions) -> None:
    """Refuse a table that lacks its ids, and a name that no table has."""
    named = [options.headers_for(role) for role in options.columns if role not in ITEM_ROLES]
    for names in filter(None, [*named, *([name] for name in options.keep)]):
        if not any(file.table.find(names) for file in files):
            files[0].table.require(names[0])
    for file in files:
        has_baskets = not file.holds_reviews and (
            file.candidates["order"] or file.candidates["session"]
        )
        for role in ("item",) if has_baskets else ("user", "item"):
            if not file.candidates[role]:
                raise InputError(
                    f"{file.table.name} has no {role} column. Its columns are "
                    f"{comma_list(file.table.headers)}. Name it with --column {role}=NAME."
                )
