"""`demo`."""

from typer import Typer

import whyrec
from whyrec.cli import cards
from whyrec.cli.terminal import say

commands = Typer()


@commands.command()
def demo() -> None:
    """Fit a small synthetic shop, and show explained recommendations."""
    from whyrec.demo import SAMPLE_USER, shop

    reviews, items = shop()
    say(f"A synthetic shop of outdoor gear: {len(reviews):,} reviews of {len(items)} items.\n")
    result = whyrec.fit(reviews, items=items).recommend(SAMPLE_USER, k=3)
    cards.show_list(cards.heading_for(result), result)
    say("Now your own: whyrec fit REVIEWS --out shop, then whyrec recommend shop --user ID")
