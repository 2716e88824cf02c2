"""From sentences of the index to quotes that a shopper may see."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from whyrec.data.values.names import name_words
from whyrec.explain.moderation import Moderator
from whyrec.explain.results import Quote
from whyrec.search.index import Ints, ReviewIndex


@dataclass(frozen=True)
class Quoter:
    """Every sentence that search shows comes from here."""

    index: ReviewIndex
    moderator: Moderator
    title_of: Callable[[str], str | None]
    reader: str | None = None
    """A customer, who is never quoted to themselves."""

    def quotes(self, sentences: Ints, sentiments: Ints, aspect: str = "") -> Iterator[Quote]:
        """Those that may be shown, in order, with at most one from a review and no repeats.

        Moderation is the slow part, so a sentence is judged only when it is reached.
        """
        seen: set[int | str] = set()
        rows = self.index.review_of[sentences].tolist()
        for sentence, row, sentiment in zip(sentences.tolist(), rows, sentiments, strict=True):
            if row in seen:
                continue
            review = self.index.reviews.row(row, named=True)
            text = self.index.text_of(sentence, review["title"], review["text"])
            if text.lower() in seen or not self._allows(text, review, row):
                continue
            seen |= {row, text.lower()}
            yield Quote(
                aspect,
                int(sentiment),
                review["review"],
                text,
                review_id=review["review_id"],
                rating=review["rating"] and round(review["rating"], 2),
                date=review["time"] and review["time"].date().isoformat(),
            )

    def _allows(self, text: str, review: dict[str, str], row: int) -> bool:
        if self.reader is not None and review["user"] == self.reader:
            return False
        names: list[str] = []
        if review["name_offsets"]:
            [names] = name_words(self.index.reviews.slice(row, 1)).to_list()
        return self.moderator.allows_sentence(
            text, review["review_id"], review["user"], names, None, self.title_of(review["item"])
        )
