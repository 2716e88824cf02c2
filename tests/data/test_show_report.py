import io
import json

from rich.console import Console

from whyrec.cli.inspect import show_report
from whyrec.data import read_corpus


def shown(corpus):
    console = Console(file=io.StringIO(), width=100)
    show_report(json.loads(json.dumps(corpus.report)), console)
    return console.file.getvalue()


def test_the_report_says_what_was_understood():
    reviews = [{"Customer": "a", "sku": "1", "Stars": stars} for stars in (4, 10)]
    text = shown(read_corpus(reviews, items=[{"sku": "1", "brand": "Acme", "cost": 3}]))
    for part in ("1 review · 1 user · 1 item", "← Customer", "from 1 to 10", "--show: cost"):
        assert part in text
    assert "1  replaced by a later review" in text


def test_headers_stay_text():
    text = shown(read_corpus([{"user": "a", "item": "1", "[bold]x[/]:smile:\x1b[2J": 1}]))
    assert "[bold]x[/]:smile:\\x1b[2J" in text
    assert "\x1b" not in text
