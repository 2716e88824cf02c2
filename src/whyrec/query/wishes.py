"""What a request wishes for: a need, and things that the shopper cares about or avoids."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from whyrec.explain.results import Recommendations
from whyrec.query.ranker import Ranker, Ranking

if TYPE_CHECKING:
    from whyrec.query.asking import Asking


@dataclass(frozen=True)
class Wishes:
    need: str | None
    cares_about: list[str]
    avoids: list[str]

    def listed(
        self,
        ranking: Ranking,
        ranker: Ranker,
        asking: Callable[[], "Asking"],
        cut: Callable[[Ranking], Recommendations],
    ) -> Recommendations:
        """Steer the ranking, `cut` it to a list, and show on each card what speaks for a wish.

        Aspects and attributes need no search, so `asking` is called only for free text.
        """
        liking, wanted = ranker.named_and_free(self.cares_about)
        shunning, unwanted = ranker.named_and_free(self.avoids)
        ranker.steer(ranking, liking, shunning)
        if self.need is None and not wanted and not unwanted:
            return cut(ranking)
        # Imported late, since a plain list has no use for the search libraries.
        from whyrec.query.free_text import FreeText

        free_text = FreeText(asking(), len(ranking.scores), self.need, wanted, unwanted)
        free_text.steer(ranking)
        return free_text.shown_on(cut(ranking), ranking.language)
