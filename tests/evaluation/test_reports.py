import math
from html.parser import HTMLParser
from xml.etree.ElementTree import fromstring

import pytest

from whyrec.evaluation import Entrant, evaluate
from whyrec.evaluation.page import Heading, Table, to_html
from whyrec.evaluation.plots import bar_plot, heat_map, line_plot

MARKUP = '</svg><script>x</script>"'


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.names, self.attributes, self.text = set(), set(), ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.names.add(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def result(shop):
    labels = [MARKUP, "[bold]x\x1b[2J"]
    return evaluate(shop[0], [Entrant("popular", label=label) for label in labels])


def test_the_page_is_self_contained_and_shows_the_figures(result):
    page = Tags(result.to_html())
    assert {"svg", "table"} <= page.names
    assert not page.names & {"script", "link", "img"}
    assert not page.attributes & {"src", "href"}
    assert MARKUP in page.text
    assert f"{100 * result[MARKUP].metrics['ndcg@20']:.2f} ±" in page.text


def test_names_stay_text_in_a_terminal(result):
    assert "[bold]x [2J" in str(result)
    assert "\x1b" not in str(result)


def test_names_stay_text_in_every_block():
    blocks = [
        MARKUP,
        Heading(MARKUP),
        Table([MARKUP], [[MARKUP]]),
        bar_plot(MARKUP, {MARKUP: 1}),
        line_plot(MARKUP, [MARKUP], {MARKUP: [1]}, MARKUP),
        heat_map(MARKUP, [MARKUP], [MARKUP], [[1]]),
    ]
    assert "script" not in Tags(to_html(MARKUP, blocks)).names


def test_bars_are_in_proportion():
    short, long = fromstring(bar_plot("", {"a": 1, "b": 3}).svg).iter("rect")
    assert float(long.get("width")) == pytest.approx(3 * float(short.get("width")), abs=0.1)


@pytest.mark.parametrize("values", [[0, 0], [math.nan, 2], [math.nan] * 2, [-1e-9, 1e9]])
def test_flat_and_missing_values_still_plot(values):
    for plot in (
        bar_plot("", dict(zip("ab", values, strict=True)), {"b": math.nan}),
        line_plot("", "ab", {"one": values}, margins={"one": [math.nan, 0]}),
        heat_map("", ["one"], "ab", [values]),
    ):
        assert "nan" not in plot.svg
