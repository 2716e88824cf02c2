"""Phrases of safe words that together spell a link, give away a detail, or abuse someone."""

import re
from functools import cache

from whyrec.explain.vocabulary import vocabulary

_COMMON_DOMAINS = "com|net|org|info|biz|io|co|nl|fr|pt|eu|shop|store|xyz|example"
_DOMAINS = f"{_COMMON_DOMAINS}|uk|br|be|tv|gg|ly|me|app|online|site"
_NETWORKS = (
    r"instagram|insta|ig|telegram|whatsapp|tiktok|snapchat|discord|twitter|facebook|youtube|twitch"
)
_ELSEWHERE = (
    rf"\b(?:me|us|my|mich|mir|moi|mij|mi|follow|add|dm)\b(?: \w+){{0,2}} (?:{_NETWORKS})\b",
    rf"\b(?:search|find|look|join|see|visit)\b.{{0,40}} (?:on|via) (?:{_NETWORKS})\b",
    r"\b(?:dot|punkt|punto|punt|ponto|point) (?:de|es)\W*(?:$|slash|barra)",
    rf"\. +(?:{_COMMON_DOMAINS}|de|es)\b(?:\W*$|[./])|\. (?:com|net)\b",
    r"\b(?:slash|barra|schrägstrich) \w+\W*$",
    r"\b[wd] [wo] [wt]\b|\bc o m\b|\((?:at|dot)\)",
)


@cache
def unsafe_phrases(language: str) -> re.Pattern[str]:
    """It searches lower-case text. Links are spelt out in English in every language."""
    lists = [vocabulary(each) for each in dict.fromkeys([language, "en"])]
    dots = "|".join(dot for words in lists for dot in words.dots)
    link = rf"\b(?:{dots})\W{{1,3}}(?:{_DOMAINS})\b"
    return re.compile("|".join([link, *_ELSEWHERE, *(p for words in lists for p in words.phrases)]))
