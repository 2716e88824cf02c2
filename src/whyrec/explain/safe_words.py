"""Whether a sentence's words are known to be safe: in the dictionary, and not offensive."""

import re
import unicodedata
from enum import Enum, auto
from functools import cache, lru_cache
from string import ascii_lowercase

from whyrec.explain.shapes import LETTER
from whyrec.explain.vocabulary import REMEMBERED_WORDS, Vocabulary, vocabulary
from whyrec.text.language import LANGUAGES

SHORTEST_MISSPELLING = 5
# So long a word may have a wrongly doubled letter and another slip, as "dissapointed" has.
SHORTEST_WITH_TWO_SLIPS = 9
# The other dictionaries lack many of a trade's words, and a disguised swear word is short.
SHORTEST_UNLISTED = 7
LONGEST_WORD, LONGEST_BROKEN_WORD = 40, 8

WORD = re.compile(rf"[{LETTER}]+")
# What is left out before words are looked up: contractions, abbreviations, units and model names.
NOT_WORDS = re.compile(
    r"(?i)\b(?:\w+n't|\w\.\w\.)|'(?:s|ve|ll|d|re|m|em)\b|(?<=\d)[a-z]{1,3}\b|\b[a-z]{1,3}(?=-?\d)"
)
_DIGITS_AS_LETTERS = str.maketrans("013457", "oieast")
# Endings of addresses, and services where people are reached, which no product sentence needs.
_ONLINE = re.compile("www|https?|org|gmail|hotmail|dotcom|tinyurl|bitly|onlyfans|venmo")


class Standing(Enum):
    """How far a word is known to be safe."""

    KNOWN = auto()
    PLAUSIBLE = auto()
    """A misspelling or a compound of known words."""
    UNKNOWN = auto()
    OFFENSIVE = auto()


def are_known(written: list[str], words: Vocabulary, titled: frozenset[str]) -> bool:
    """An unknown word passes only with a capital, as a brand has. Most must be known outright.

    `titled` has the words of the product's title, which the shop itself publishes.
    """
    doubtful = 0
    for word in written:
        lowered = word.lower()
        standing = standing_of(lowered, words.language)
        if standing is Standing.KNOWN or lowered in titled:
            continue
        if standing is Standing.OFFENSIVE or (standing is Standing.UNKNOWN and word == lowered):
            return False
        doubtful += 1
    return doubtful <= 1 + len(written) // 3


@lru_cache(REMEMBERED_WORDS)
def standing_of(word: str, language: str) -> Standing:
    words = vocabulary(language)
    if len(word) > LONGEST_WORD or _ONLINE.fullmatch(word) or _offends(word, words):
        return Standing.OFFENSIVE
    if word == "com" and language != "pt":
        return Standing.OFFENSIVE
    if len(word) == 1 or words.known([word]):
        return Standing.KNOWN
    plain = unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode()
    squeezed = [re.sub(r"(.)\1+", r"\1", plain), re.sub(r"(.)\1+", r"\1\1", plain)]
    roots = [word.removesuffix(ending) for ending in words.endings if word.endswith(ending)]
    roots = [form for root in roots if len(root) > 2 for form in (root, root + "e", root[:-1])]
    near = words.known(_misspellings(word))
    if not near and len(word) >= SHORTEST_WITH_TWO_SLIPS and squeezed[0] != word:
        near = words.known(_misspellings(squeezed[0]))
    halves = _halves(word, words)
    readings = [*squeezed, *halves, *(other for other in [*roots, *near] if len(other) > 3)]
    if any(map(words.offensive.fullmatch, readings)) or _offensive_anywhere().fullmatch(word):
        return Standing.OFFENSIVE
    if halves or words.known([*roots, *squeezed]) or (near and len(word) >= SHORTEST_MISSPELLING):
        return Standing.PLAUSIBLE
    if language == "en":
        return Standing.UNKNOWN
    # Shoppers of every language borrow English words.
    borrowed = standing_of(word, "en")
    if borrowed is Standing.KNOWN or (
        borrowed is Standing.UNKNOWN and len(word) >= SHORTEST_UNLISTED
    ):
        return Standing.PLAUSIBLE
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


def hides_offence(tokens: list[str], words: Vocabulary, titled: frozenset[str]) -> bool:
    """Whether digits stand for letters in an offensive word, or spaces and hyphens break one up."""
    offensive = _offensive_anywhere().fullmatch
    pieces = [piece for token in tokens for piece in token.lower().split("-") if piece]
    for place, piece in enumerate(pieces):
        if not piece.isalpha():
            has_letters = WORD.search(piece) and piece not in titled
            if has_letters and offensive(piece.translate(_DIGITS_AS_LETTERS)):
                return True
        elif _is_fragment(piece, words) and any(map(offensive, _rejoined(pieces, place))):
            return True
    hyphenated = (token.lower().replace("-", "") for token in tokens if "-" in token)
    return any(map(words.offensive.fullmatch, hyphenated))


def _is_fragment(piece: str, words: Vocabulary) -> bool:
    if len(piece) == 1:
        return piece not in words.function
    return len(piece) <= 3 and not words.is_common(piece)


def _rejoined(pieces: list[str], place: int) -> list[str]:
    """The short words that a fragment makes with its neighbours."""
    starts = range(max(place - 1, 0), place + 1)
    joined = ("".join(pieces[start : start + count]) for start in starts for count in range(2, 8))
    return [word for word in joined if len(word) <= LONGEST_BROKEN_WORD and word != pieces[place]]


@cache
def _offensive_anywhere() -> re.Pattern[str]:
    return re.compile("|".join(vocabulary(each).offensive.pattern for each in LANGUAGES))
