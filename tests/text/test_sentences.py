import pytest
from hypothesis import given
from hypothesis import strategies as st

from whyrec.text.sentences import split_sentences, strip_markup


@pytest.mark.parametrize(
    ("marked", "plain"),
    [
        ("Good<br />value &amp; <b>loud</b>", "Good\nvalue & loud"),
        ("[h1]Pros[/h1][b]Great[/b] [url=https://example.com]story[/url]", "\nPros\nGreat story"),
        ('<a href="/x">this</a> 12&#34; one', 'this 12" one'),
        ("I <3 it, a < b and c > d [sic]", "I <3 it, a < b and c > d [sic]"),
        ("cut&copy works", "cut&copy works"),
        ("&lt;b&gt; is a tag", "<b> is a tag"),
    ],
)
def test_markup_goes_and_typed_text_stays(marked, plain):
    assert strip_markup(marked) == plain


def test_sentences_end_at_stops_and_line_breaks():
    text = "Great sound.It broke!\n+ cheap\n\nMr. Bean is 3.5 in long."
    assert split_sentences(text) == [
        "Great sound.",
        "It broke!",
        "+ cheap",
        "Mr. Bean is 3.5 in long.",
    ]


@given(st.text(st.sampled_from('aB .!?"(\n\r’…😀é字')) | st.text())
def test_splitting_loses_nothing_but_space(text):
    assert "".join("".join(split_sentences(text)).split()) == "".join(text.split())
