"""Whether a sentence's words are known to be safe: in the dictionary, and civil about people."""

import re
import unicodedata
from enum import Enum, auto
from functools import cache, lru_cache
from itertools import pairwise
from string import ascii_lowercase

from whyrec.explain.shapes import LETTER
from whyrec.explain.vocabulary import LANGUAGES, REMEMBERED_WORDS, Vocabulary, listed, vocabulary

SHORTEST_MISSPELLING = 5
# The other dictionaries lack many of a trade's words, and a disguised swear word is short.
SHORTEST_UNLISTED = 7
LONGEST_WORD = 40
# How many words on each side of a person are taken to be about them.
BEFORE_A_PERSON, AFTER_A_PERSON = 2, 6

WORD = re.compile(rf"[{LETTER}]+")
# What is left out before words are looked up: contractions, abbreviations, units and model names.
_NOT_WORDS = re.compile(
    r"(?i)\b(?:\w+n't|\w\.\w\.)|'(?:s|ve|ll|d|re|m|em)\b|(?<=\d)[a-z]{1,3}\b|\b[a-z]{1,3}(?=-?\d)"
)
_CLAUSE_END = re.compile(r"[.;!] |\b(?:but|because|aber|pero|mais|maar|mas)\b")
_PERSON = "PERSON"
_DIGITS_AS_LETTERS = str.maketrans("013457", "oieast")
_TITLE = re.compile(
    r"\b(?:Mr|Mrs|Ms|Miss|Dr|Herrn?|Frau|Sra?|Señora?|Mme"
    r"|Monsieur|Madame|Dhr|[Mm]eneer|[Mm]evrouw|Senhora?)\.? [A-Z]"
)
_SIGN_OFF = r"[~–—-]+|(?i:regards|cheers|signed|sincerely|thanks),"
_SIGNATURE = re.compile(rf"(?:^|\s|[.!])(?:{_SIGN_OFF}) ?[A-Z][a-z]+(?: [A-Z][a-z]*)?\.?$")
_CAPITALISED = r"[A-ZÀ-Þ][a-zß-ÿ]"
_TWO_CAPITALISED = re.compile(rf"\b(?=({_CAPITALISED}+) (?:{_CAPITALISED}|[A-Z]\.))")
# Endings of addresses, and services where people are reached, which no product sentence needs.
_ONLINE = frozenset(
    [
        "www",
        "http",
        "https",
        "org",
        "gmail",
        "hotmail",
        "dotcom",
        "tinyurl",
        "bitly",
        "onlyfans",
        "venmo",
    ]
)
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
    r"\b(?:slash|barra|schrägstrich) \w+\W*$(?<!hack and slash)",
    r"\b[wd] [wo] [wt]\b|\bc o m\b|\((?:at|dot)\)",
)


class _Verdict(Enum):
    KNOWN = auto()
    PLAUSIBLE = auto()
    """A misspelling or a compound of known words."""
    UNKNOWN = auto()
    OFFENSIVE = auto()


def has_safe_words(sentence: str, tokens: list[str], language: str, titled: frozenset[str]) -> bool:
    """`titled` has the words of the product's title, which the shop itself publishes."""
    words = vocabulary(language)
    lowered = sentence.lower()
    for phrase in words.harmless:
        if phrase in lowered:
            sentence = re.sub(phrase, " ", sentence, flags=re.IGNORECASE)
            lowered = sentence.lower()
    if _phrases(language).search(lowered):
        return False
    written = WORD.findall(_NOT_WORDS.sub("", sentence))
    return (
        _are_known(written, words, titled)
        and not _hides_offence(tokens, words, titled)
        and not _names_someone(sentence, written, words, titled)
        and _is_civil(lowered, words, titled)
    )


def _are_known(written: list[str], words: Vocabulary, titled: frozenset[str]) -> bool:
    """An unknown word passes only with a capital, as a brand has. Most must be known outright."""
    doubtful = 0
    for word in written:
        lowered = word.lower()
        verdict = _verdict(lowered, words.language)
        if verdict is _Verdict.KNOWN or lowered in titled:
            continue
        if verdict is _Verdict.OFFENSIVE or (verdict is _Verdict.UNKNOWN and word == lowered):
            return False
        doubtful += 1
    return doubtful <= 1 + len(written) // 3


@lru_cache(REMEMBERED_WORDS)
def _verdict(word: str, language: str) -> _Verdict:
    words = vocabulary(language)
    if len(word) > LONGEST_WORD or word in _ONLINE or _offends(word, words):
        return _Verdict.OFFENSIVE
    if word == "com" and language != "pt":
        return _Verdict.OFFENSIVE
    if len(word) == 1 or words.known([word]):
        return _Verdict.KNOWN
    plain = unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode()
    squeezed = [re.sub(r"(.)\1+", r"\1", plain), re.sub(r"(.)\1+", r"\1\1", plain)]
    roots = [word.removesuffix(ending) for ending in words.endings if word.endswith(ending)]
    roots = [form for root in roots if len(root) > 2 for form in (root, root + "e", root[:-1])]
    near = words.known(_misspellings(word))
    halves = _halves(word, words)
    readings = [*squeezed, *halves, *(other for other in [*roots, *near] if len(other) > 3)]
    if any(map(words.offensive.fullmatch, readings)) or _offensive_anywhere().fullmatch(word):
        return _Verdict.OFFENSIVE
    if halves or words.known([*roots, *squeezed]) or (near and len(word) >= SHORTEST_MISSPELLING):
        return _Verdict.PLAUSIBLE
    if language == "en":
        return _Verdict.UNKNOWN
    # Shoppers of every language borrow English words.
    borrowed = _verdict(word, "en")
    if borrowed is _Verdict.KNOWN or (
        borrowed is _Verdict.UNKNOWN and len(word) >= SHORTEST_UNLISTED
    ):
        return _Verdict.PLAUSIBLE
    return borrowed


def _offends(word: str, words: Vocabulary) -> bool:
    if words.offensive.fullmatch(word) or words.homographs.fullmatch(word):
        return True
    if not _offensive_anywhere().fullmatch(word):
        return False
    # A dictionary holds some foreign swearing. A word that only resembles it is no word there.
    return any(
        other.offensive.fullmatch(word) and other.known([word])
        for other in map(vocabulary, LANGUAGES)
    )


def _misspellings(word: str) -> list[str]:
    """Whatever one slip of the finger turns into this word."""
    letters = ascii_lowercase + "áäãçéêíóöõúü"
    cuts = [(word[:place], word[place:]) for place in range(len(word) + 1)]
    return [
        *(head + tail[1:] for head, tail in cuts[:-1]),
        *(head + tail[1] + tail[0] + tail[2:] for head, tail in cuts[:-2]),
        *(
            head + letter + tail[skip:]
            for head, tail in cuts
            for letter in letters
            for skip in (0, 1)
        ),
    ]


def _halves(word: str, words: Vocabulary) -> list[str]:
    """The known words that a compound such as "touchpad" or "Akkulaufzeit" is made of."""
    for cut in range(2, len(word) - 2):
        head, tail = word[:cut], word[cut:]
        heads = [head, head.removesuffix("s")] if cut > 2 or head in ("un", "re", "de") else []
        if heads and words.known(heads):
            if words.known([tail]) or words.known([tail.removesuffix("s")]):
                return [head, tail]
            if (
                cut > 3
                and len(word) < 30
                and words.language in ("de", "nl")
                and (rest := _halves(tail, words))
            ):
                return [head, *rest]
    return []


def _hides_offence(tokens: list[str], words: Vocabulary, titled: frozenset[str]) -> bool:
    """Whether digits stand for letters in an offensive word, or spaces and hyphens break one up."""
    pieces = [piece for token in tokens for piece in token.lower().split("-") if piece]
    for place, piece in enumerate(pieces):
        if not piece.isalpha():
            spelt = piece.translate(_DIGITS_AS_LETTERS)
            if (
                WORD.search(piece)
                and piece not in titled
                and _offensive_anywhere().fullmatch(spelt)
            ):
                return True
        elif (
            len(piece) <= 3
            and piece not in words.function
            and not (len(piece) > 1 and words.is_common(piece))
        ):
            first = max(place - 1, 0)
            joined = ("".join(pieces[a:b]) for a in {first, place} for b in range(a + 2, a + 8))
            if any(
                _offensive_anywhere().fullmatch(each)
                for each in joined
                if len(each) < 9 and each != piece
            ):
                return True
    return any(words.offensive.fullmatch(t.lower().replace("-", "")) for t in tokens if "-" in t)


def _names_someone(
    sentence: str, written: list[str], words: Vocabulary, titled: frozenset[str]
) -> bool:
    """Two capitalised words are safe where the first is an ordinary word, as in "Dark Souls"."""
    names = listed("names") - titled if not listed("names").isdisjoint(titled) else listed("names")
    if any(word.istitle() and word.lower() in names for word in written):
        return True
    if any(
        first in names and not words.is_common(first) and not words.is_common(second)
        for first, second in pairwise(written)
    ):
        return True
    for match in _TWO_CAPITALISED.finditer(sentence):
        first = match[1].lower()
        if first in titled or (match.start() == 0 and first in words.function):
            continue
        if first in listed("ambiguous_names"):
            return True
        verdicts = (_verdict(first, language) for language in (words.language, "en"))
        if words.language != "de" and _Verdict.KNOWN not in verdicts:
            return True
    return bool(_TITLE.search(sentence) or _SIGNATURE.search(sentence))


def _is_civil(lowered: str, words: Vocabulary, titled: frozenset[str]) -> bool:
    """Beside a person, only common words that are not harsh are safe, and the words of trade."""
    marked = _addressing(words.language).sub(_PERSON, lowered)
    for clause in _CLAUSE_END.split(marked):
        said = WORD.findall(_NOT_WORDS.sub("", clause))
        for place, word in enumerate(said):
            if word == _PERSON or _is_person(word, words.language):
                beside = said[max(place - BEFORE_A_PERSON, 0) : place + AFTER_A_PERSON + 1]
                if not all(each in titled or _is_mild(each, words.language) for each in beside):
                    return False
    return True


@cache
def _addressing(language: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(vocabulary(language).addressing)})\b")


@lru_cache(REMEMBERED_WORDS)
def _is_person(word: str, language: str) -> bool:
    return bool(vocabulary(language).people.fullmatch(word))


@lru_cache(REMEMBERED_WORDS)
def _is_mild(word: str, language: str) -> bool:
    words = vocabulary(language)
    if word == _PERSON or word in words.function or _is_person(word, language):
        return True
    if words.harsh.fullmatch(word):
        return False
    forms = [word, *(word.removesuffix(ending) for ending in words.endings)]
    return (
        bool(words.trade.fullmatch(word))
        or words.stem(word) in words.general
        or any(map(words.is_common, forms))
    )


@cache
def _offensive_anywhere() -> re.Pattern[str]:
    return re.compile("|".join(vocabulary(each).offensive.pattern for each in LANGUAGES))


@cache
def _phrases(language: str) -> re.Pattern[str]:
    """Links are spelt out in English in every language."""
    lists = [vocabulary(each) for each in dict.fromkeys([language, "en"])]
    dots = "|".join(dot for words in lists for dot in words.dots)
    link = rf"\b(?:{dots})\W{{1,3}}(?:{_DOMAINS})\b"
    return re.compile("|".join([link, *_ELSEWHERE, *(p for words in lists for p in words.phrases)]))
