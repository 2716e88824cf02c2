"""The `Recommender`: the public face of a fitted model. Its methods only pass requests on."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self

import polars as pl

from whyrec.data import Source
from whyrec.explain.languages import language_code
from whyrec.explain.paging import Moment, Period
from whyrec.explain.results import ItemProfile, Point, QuotePage, Recommendation, Recommendations
from whyrec.live import versions
from whyrec.live.migration import open_snapshot
from whyrec.live.state import LiveState
from whyrec.query import browsing, bulk, mailing
from whyrec.query.attributes import Mask
from whyrec.query.browsing import Customer, Listing, Rated
from whyrec.query.cards import Cards
from whyrec.query.catalogue import Catalogue, Id, id_text, id_texts, user_text
from whyrec.query.filters import Where
from whyrec.query.opinions import Opinions
from whyrec.query.overview import Overview, overview
from whyrec.query.quotes import Quotes
from whyrec.query.ranker import Ranker, Ranking, slot_for
from whyrec.query.slots import Filters, Page, Slots
from whyrec.query.wishes import Wishes
from whyrec.ranking import Histories, Lists, Repeats
from whyrec.store.journal import Journal
from whyrec.store.snapshot import Snapshot

if TYPE_CHECKING:
    from whyrec.live.rows import ItemChange, PostedEvent, PostedReview, Rows
    from whyrec.query.asking import Asking
    from whyrec.recommender.writer import ChangeWriter
    from whyrec.search.results import Answer, Trends


class Recommender:
    """Get one from `whyrec.fit` or `whyrec.load`. It is safe in threads.

    An id is a string, and `7` means `"7"`. A variant's id or SKU stands for its product.

    A loaded model writes each change to its folder, and sees those of other processes. One that
    was fitted with no `out` keeps its changes in memory until `save`.
    """

    def __init__(self, snapshot: Snapshot, journal: Journal | None = None) -> None:
        self.snapshot, self.model, self.data = snapshot, snapshot.model, snapshot.data
        self.live = LiveState(snapshot, journal or Journal())
        self.catalogue = Catalogue(self.live)
        self.opinions = Opinions(self.live, self.catalogue)
        self._ranker = Ranker(self.live, self.catalogue, self.opinions)
        self._cards = Cards(self.live, self.catalogue, self.opinions)
        self._quotes = Quotes(self.live, self.catalogue, self.opinions)
        self._slots = Slots(self.catalogue, self._ranker, self._cards)

    def __repr__(self) -> str:
        size = f"{self.data.user_count:,} users and {self.data.item_count:,} items"
        return f"<whyrec.Recommender: {self.snapshot.recipe.model}, {size}>"

    # Lists

    def recommend(
        self,
        user: Id | None = None,
        k: int = 10,
        *,
        need: str | None = None,
        liked: Sequence[Id] = (),
        disliked: Sequence[Id] = (),
        cares_about: Sequence[str] = (),
        avoids: Sequence[str] = (),
        repeats: Repeats = "exclude",
        where: Where | None = None,
        only: Iterable[Id] | None = None,
        exclude: Iterable[Id] = (),
        diversity: float = 0.0,
        offset: int = 0,
        language: str | None = None,
    ) -> Recommendations:
        """The best `k` products for a user, after the first `offset`, with reasons and quotes.

        `liked` and `disliked` add to the user's history, or are all of a visitor's.
        `need` is free text, such as "light, and not noisy", and lists only products that meet it.
        `cares_about` and `avoids` take aspects, attributes or free text. `repeats` is "exclude",
        "include" or "only", for what they have bought or reviewed. `where`, `only` and `exclude`
        filter before the list is cut: `where` is as `{"brand": "Boss", "price": {"max": 20}}`, or
        as `["brand=Boss", "price<=20"]`. `diversity` goes from 0 to 1. `language` is the
        reader's: en, de, es, fr, nl or pt.
        """
        page, filters = Page(k, offset), Filters(where, only, exclude)
        ranking = self._rank(user, repeats, liked, disliked)
        ranking.language = language_code(language)
        wishes = Wishes(need, id_texts(cares_about), id_texts(avoids))
        cut = partial(
            self._slots.best, page=page, filters=filters, repeats=repeats, diversity=diversity
        )
        return wishes.listed(ranking, self._ranker, lambda: self._asking, cut)

    def similar(
        self,
        item: Id,
        k: int = 10,
        *,
        where: Where | None = None,
        only: Iterable[Id] | None = None,
        exclude: Iterable[Id] = (),
        offset: int = 0,
        language: str | None = None,
    ) -> Recommendations:
        """Up to `k` products like this one, the nearest first, with a score of at most 1."""
        self.catch_up()
        ranking = self._ranker.for_item(self.catalogue.place(item))
        ranking.language = language_code(language)
        return self._slots.best(ranking, Page(k, offset), Filters(where, only, exclude))

    def together(
        self,
        items: Iterable[Id],
        k: int = 10,
        *,
        user: Id | None = None,
        where: Where | None = None,
        only: Iterable[Id] | None = None,
        exclude: Iterable[Id] = (),
        offset: int = 0,
        language: str | None = None,
    ) -> Recommendations:
        """What completes a cart of `items`. Unknown ids are passed over.

        With a `user`, their taste counts too, and so does what they often buy.
        """
        self.catch_up()
        ranking = self._ranker.for_cart(items, _user(user))
        ranking.language = language_code(language)
        return self._slots.best(ranking, Page(k, offset), Filters(where, only, exclude), "include")

    def rerank(
        self,
        user: Id | None,
        items: Iterable[Id],
        *,
        where: Where | None = None,
        only: Iterable[Id] | None = None,
        exclude: Iterable[Id] = (),
        language: str | None = None,
    ) -> Recommendations:
        """Your own list of `items`, such as search results, in the best order for this user.

        Bought and unknown items come back too. Only stock and the filters remove any.
        """
        ranking = self._rank(user, "include")
        ranking.language = language_code(language)
        return self._slots.reranked(ranking, items, Filters(where, only, exclude))

    def explain(
        self,
        user: Id | None,
        item: Id,
        *,
        liked: Sequence[Id] = (),
        disliked: Sequence[Id] = (),
        language: str | None = None,
    ) -> Recommendation:
        """Why this item scores as it does for this user, on every aspect that its reviews cover."""
        ranking = self._rank(user, "exclude", liked, disliked)
        ranking.language = language_code(language)
        self._ranker.steer(ranking, [], [])
        return self._slots.explanation(ranking, item)

    def recommend_all(
        self,
        k: int = 10,
        *,
        users: Iterable[Id] | None = None,
        repeats: Repeats = "exclude",
        where: Where | None = None,
        only: Iterable[Id] | None = None,
        exclude: Iterable[Id] = (),
        explain: bool = False,
        language: str | None = None,
    ) -> pl.DataFrame:
        """Every user's list, or those of `users`: `user`, `item`, `rank` and `score`.

        `explain` adds each card's `headline` and `quotes`. Ids that have no history are left out.
        """
        allowed = self.allowed(where, only, exclude)
        wanted = None if users is None else list(map(user_text, id_texts(users)))
        lists = bulk.all_lists(self.live, self._ranker, wanted, Page(k).k, allowed, repeats)
        if not explain:
            return lists
        parts = self.live, self._ranker, self.opinions, self._cards
        return mailing.with_explanations(lists, *parts, repeats, language_code(language))

    def lists(
        self, histories: Histories, k: int, allowed: Mask, repeats: Repeats = "exclude"
    ) -> Lists:
        """For evaluation: the lists for these histories, as arrays of the model's item numbers."""
        return bulk.ranked(self._ranker.scorer(slot_for(repeats)), histories, k, allowed, repeats)

    def allowed(
        self,
        where: Where | None = None,
        only: Iterable[Id] | None = None,
        exclude: Iterable[Id] = (),
    ) -> Mask:
        """Which of the fitted products may be recommended."""
        self.catch_up()
        return self._ranker.allowed(where, only, exclude)

    # Looking around

    def item(
        self,
        item: Id,
        *,
        sentences: int = 3,
        since: Moment | None = None,
        until: Moment | None = None,
        language: str | None = None,
    ) -> ItemProfile:
        """An item's points, aspects, pros and cons, and a summary in so many `sentences`.

        `since` and `until` are dates, both included, and keep only that period's reviews.
        """
        self.catch_up()
        place, period = self.catalogue.place(item), Period.of(since, until)
        return self._cards.profile(place, sentences, period, language_code(language))

    def quotes(
        self,
        item: Id | None = None,
        *,
        aspect: str | None = None,
        point: str | Point | None = None,
        sentiment: int | None = None,
        k: int = 20,
        offset: int = 0,
        since: Moment | None = None,
        until: Moment | None = None,
        language: str | None = None,
    ) -> QuotePage:
        """The sentences behind a count, the best first: `k` of them, after the first `offset`.

        `point` is one of the item's points, or its key. `sentiment` is 1 for praise and -1 for
        complaints. Without an item, they are the whole shop's on one `aspect`.
        """
        self.catch_up()
        page, period = Page(k, offset), Period.of(since, until)
        place = None if item is None else self.catalogue.place(item)
        found = self._quotes.matching(
            place, aspect, point, sentiment, period, language_code(language)
        )
        return found.page(None if place is None else self.catalogue.ids[place], page.k, page.offset)

    def ask(self, question: str, item: Id | None = None, k: int = 5) -> "Answer":
        """The `k` sentences of an item's reviews that best answer a question.

        Without `item`, it lists the `k` products of which this is said most.
        """
        self.catch_up()
        return self._asking.ask(question, item, Page(k).k)

    def trends(
        self,
        since: Moment | None = None,
        *,
        until: Moment | None = None,
        item: Id | None = None,
        k: int = 20,
    ) -> "Trends":
        """The complaints whose share of a product's reviews has changed, the surest first.

        Reviews from `since` to `until`, both included, are compared with the earlier ones.
        """
        self.catch_up()
        return self._asking.trends(Period.of(since, until), item, Page(k).k)

    def search(self, query: str, k: int = 10, offset: int = 0) -> list[Listing]:
        """Products with every word of `query` in their title or id, the most chosen first."""
        self.catch_up()
        return browsing.listings(self.catalogue, query, k, Page(k, offset).offset)

    def customers(self, query: str = "", k: int = 10, offset: int = 0) -> list[Customer]:
        """Customers whose id holds `query`, the most active first."""
        self.catch_up()
        return browsing.customers(self.live, query, k, Page(k, offset).offset)

    def history(self, user: Id) -> list[Rated]:
        """What a user has reviewed or bought."""
        self.catch_up()
        return browsing.history_of(self.live, self.catalogue, user_text(user))

    def overview(self) -> Overview:
        """What customers praise and complain of across the catalogue, and how to filter it."""
        self.catch_up()
        return overview(self.live, self.catalogue, self.opinions)

    def on_sale(self, item: Id) -> str | None:
        """The id of the product that `item` names, if a shopper may be shown it."""
        self.catch_up()
        place = self.catalogue.find(id_text(item))
        product = None if place is None else self.catalogue.ids[place]
        return None if product in self.catalogue.unavailable else product

    def unknown_items(self, items: Iterable[Id]) -> list[str]:
        """Those of these ids that name no product or variant."""
        self.catch_up()
        return self.catalogue.unknown(id_texts(items))

    @property
    def users(self) -> list[str]:
        """Everyone who has a review or an event, sorted."""
        self.catch_up()
        return browsing.activity(self.live)["user"].to_list()

    @property
    def aspects(self) -> list[str]:
        return list(self.opinions.names)

    @property
    def public_attributes(self) -> tuple[str, ...]:
        return self.live.catalogue.public_attributes

    @property
    def version(self) -> int | None:
        """Its number in its folder, if it has one."""
        return self.snapshot.version

    # Changes. Each counts from the next call on, and is safe to retry.

    def add_reviews(self, reviews: "Rows[PostedReview] | Source") -> int:
        """Store rows with `user`, `item` and any of `rating`, `time`, `title`, `text`, `status`.

        A table or a file will do too. A row with neither stars nor words is a purchase. Gives how
        many were taken, which leaves out those that are unpublished or were deleted before.
        """
        return self._writer.add_reviews(reviews)

    def add_events(self, events: "Rows[PostedEvent] | Source") -> int:
        """Store rows with `user`, `item`, `event` and any of `time`, `order`, `quantity`, `id`.

        `event` is purchase, cart, view, click or refund. A table or a file will do too.
        """
        return self._writer.add_events(events)

    def update_items(self, items: "Rows[ItemChange]") -> int:
        """Add products, or change products and variants. Fields that a row leaves out stay.

        A row has `item`, and any of `title`, `description`, `url`, `image`, `attributes`,
        `available` and `published`. A new product is ranked after the next refit.
        """
        return self._writer.update_items(items)

    def delete_review(
        self,
        user: Id | None = None,
        item: Id | None = None,
        *,
        review_id: str | None = None,
        review: int | None = None,
    ) -> int:
        """Delete a user's review of an item, or the one that a quote's `review_id` names.

        Gives how many there were. No later fit into this model's folder brings it back. A quote's
        `review` is refused, since that number can mean another review after a new export.
        """
        return self._writer.delete_review(user, item, review_id, review)

    def delete_user(self, user: Id) -> int:
        """Erase a customer's reviews and events, and keep them out of later exports.

        Gives how many there were.
        """
        return self._writer.delete_user(user)

    def hide_quote(self, review_id: str, text: str, *, hidden: bool = True) -> None:
        """Never show this sentence of this review. It still counts as praise or a complaint."""
        self._writer.hide_quote(review_id, text, hidden)

    def block_words(self, words: str | Iterable[str], *, blocked: bool = True) -> None:
        """Never show a sentence that holds one of these words or phrases."""
        self._writer.block_words(id_texts(words), blocked)

    # Versions

    def save(self, folder: str | PathLike[str], *, force: bool = False) -> None:
        """Write the model into a new folder, or over an earlier model, whose posts stay.

        If this model learnt from a review that has been deleted, a refit is saved in its place.
        Without `force`, it does not replace a model that has many more rows.
        """
        versions.save(self.snapshot, self.live.journal, Path(folder), force)

    def refit(self, *, device: str = "cpu") -> Self:
        """A new model with the same settings, of the reviews and events as they now stand.

        If this one has a folder, the new one is saved there.
        """
        journal = self.live.journal
        if journal.folder is not None:
            return type(self)(*versions.refit_folder(journal.folder, device))
        changes = journal.since(self.snapshot.merged_until)
        return type(self)(versions.refitted(self.snapshot, changes, device), journal)

    def with_model(self, folder: str | PathLike[str]) -> Self:
        """Another folder's model, under this one's posts, deletions and stock, for a trial."""
        snapshot = replace(open_snapshot(Path(folder)), merged_until=0, exported_at=0)
        return type(self)(snapshot, self.live.journal)

    def copy_deletions_to(self, folder: str | PathLike[str]) -> None:
        """Make this model's erasures and deletions in another folder, for its next fit."""
        versions.copy_deletions(self.live.journal, Journal(Path(folder)))

    def catch_up(self) -> int:
        """Take in other processes' changes, as every request does. Gives the latest's stamp."""
        stamp = self.live.catch_up()
        self.catalogue.follow()
        return stamp

    def refresh(self) -> None:
        """Do now the work that follows a change, so that no request has to."""
        self.catch_up()
        self.opinions.refresh()

    def warm(self) -> None:
        """Do now the work that the first requests and posts would otherwise wait for."""
        for part in (self.model, self.live, self.opinions, self.catalogue.attributes, self._writer):
            part.warm()
        self._asking.warm()
        user, item = self.data.user_ids[0], self.catalogue.ids[0]
        self.recommend()
        self.recommend(user, liked=[item])
        self.together([item], user=user)

    @property
    def _writer(self) -> "ChangeWriter":
        # Imported late, since a command that only reads has no use for the posted rows' classes.
        from whyrec.recommender.writer import ChangeWriter

        self.catch_up()
        return ChangeWriter(self.live, self.catalogue, self.refresh)

    @cached_property
    def _asking(self) -> "Asking":
        # Imported late, since a plain list has no use for the search libraries.
        from whyrec.query.asking import Asking

        return Asking(self.live, self.catalogue, self.opinions)

    def _rank(
        self,
        user: Id | None,
        repeats: Repeats,
        liked: Sequence[Id] = (),
        disliked: Sequence[Id] = (),
    ) -> Ranking:
        self.catch_up()
        return self._ranker.for_user(_user(user), slot_for(repeats), liked, disliked)


def _user(user: Id | None) -> str | None:
    return None if user is None else user_text(user)
