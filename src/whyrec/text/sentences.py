"""Review text to plain sentences. Each is an exact slice of the text without its markup."""

import html
import re

import sentencex

# Only known tags count as markup, so "<3", "a < b" and "[sic]" stay as they were typed.
_BLOCK_TAGS = re.compile(
    r"</?(?:br|p|div|li|ul|ol|h[1-6]|tr|td|th|table|hr|blockquote)(?:\s[^<>]{0,500})?/?>"
    r"|\[/?(?:\*|h[1-6]|hr|o?list|table|t[rdh]|quote|code)(?:=[^\[\]\n]{0,500})?\]",
    re.IGNORECASE,
)
_INLINE_TAGS = re.compile(
    r"</?(?:a|b|i|u|s|em|strong|span|font|sub|sup|small|img|input|video)"
    r"(?:\s[^<>=]{1,100}=[^<>]{0,2000})?\s?/?>"
    r"|\[/?(?:b|i|u|s|url|img|spoiler|strike|noparse|color|size)(?:=[^\[\]\n]{0,2000})?\]"
    r"|\[\[(?:VIDEOID|ASIN):[^\[\]]{0,500}\]\]",
    re.IGNORECASE,
)
# Without the semicolon, `html.unescape` would turn "cut&copy" into "cut©".
_ENTITY = re.compile(r"&#?\w{1,32};")


def strip_markup(text: str) -> str:
    """Remove HTML and BBCode tags, and decode entities."""
    if "<" in text or "[" in text:
        text = _INLINE_TAGS.sub("", _BLOCK_TAGS.sub("\n", text))
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return text


def plain_text(title: str | None, text: str | None) -> str:
    """A review as it is read: its title and its text, on separate lines, without markup."""
    return "\n".join(strip_markup(part) for part in (title, text) if part)


def split_sentences(plain: str) -> list[str]:
    """The sentences of a text without markup. A line break always ends one."""
    return [
        sentence
        for line in plain.splitlines()
        if line
        for part in sentencex.segment("en", line)
        if (sentence := part.strip())
    ]


def sentence_places(plain: str) -> list[tuple[int, int]]:
    """Where each of `split_sentences` starts and ends."""
    places, end = [], 0
    for sentence in split_sentences(plain):
        start = plain.index(sentence, end)
        end = start + len(sentence)
        places.append((start, end))
    return places
