"""The characters, tokens and numbers that an ordinary sentence about a product is made of.

Links, handles, masked words and contact details all need some other shape, so none is listed here.
"""

import re
from functools import cache
from itertools import pairwise

from whyrec.explain.vocabulary import vocabulary
from whyrec.text.language import LANGUAGES

LETTER = "A-Za-zÀ-ÖØ-öø-ÿŒœẞ"
# A telephone number has seven digits or more, so this many say nothing private, however spread.
MOST_BARE_DIGITS = 6
MOST_DIGITS = 16
MOST_NUMBERS_IN_A_ROW = 3
LONGEST_UNIT = 4
PHONE_REGIONS = ("US", "GB", "DE", "ES", "FR", "NL", "PT", "BR")

# English sentences often open with these, and no domain name ends in one.
_OPENINGS = frozenset(
    """i a if we not however overall another otherwise unfortunately sadly good great nice used took
    works worked bought got made makes cons pros first second maybe sometimes needless""".split()  # noqa: SIM905
)
_ONLY_STREETS = re.compile(r"street|st|road|rd|avenue|ave|boulevard|lane|calle|avenida|rue|rua")
_EMOJI = "👍👎👌👏🙂🙁😀😃😄😁😊😍🥰😎😕😞😟😢😭😡😠😩😤🤔😂❤💯🔥✅❌✔✓✗✘■●⭐★☆✨\ufe0f🏻🏼🏽🏾🏿™®"
_BREAK = re.compile(rf"[\s{_EMOJI}()\"“”„«»`—–…;]+|\.{{2,}}|-{{2,}}|(?<!\d)[,:]|[,:](?!\d)")
_WORD = re.compile(rf"[{LETTER}]+(?:['&/+-][{LETTER}]+)*\+?")
_ABBREVIATION = re.compile(r"(?i)e\.g|i\.e|u\.s(?:\.a)?|u\.k|[ap]\.m|z\.b|d\.h|u\.a|p\.s|o\.k")
_AMOUNT = r"(?:\d{1,3}(?:[.,]\d00)|[1-9]\d{1,3}00|[1-9]\d{0,3}|0\d{0,2})(?:[.,:]\d{1,3})?|\.\d{1,3}"
_MONEY = "[$€£]|R\\$|US\\$"
_QUANTITY = re.compile(
    rf"[~+#<>-]?(?P<before>{_MONEY})?(?:{_AMOUNT})"
    rf"(?:(?:[x×/](?:{_AMOUNT})){{1,2}}|-(?:{_MONEY})?(?:{_AMOUNT}))?"
    rf"(?P<after>[$€£%°+ºª½²]*|'\d{{0,2}})-?(?P<unit>[{LETTER}]+(?:['/-][{LETTER}]+)*)?"
)
_MODEL = re.compile(
    r"(?:[A-Z]{1,5}|[A-Za-z][a-z]{0,2}|i[A-Z][a-z]{2,4})-?[A-Z]?\d{1,4}(?:\.\d)?-?[A-Za-z]{0,3}\d?\+?(?:'s|-[A-Za-z]{3,})?"
)
_MARK = re.compile(r"[&+/=x×%•½>-]?|[$€£]{1,3}|w/|\+/-")
_DIGIT = re.compile(r"\d")
_YEAR = re.compile(r"19[5-9]\d|20[0-4]\d")
_SIZE = re.compile(r"\d+[x×]\d+(?:[x×]\d+)?|\d\d?/\d\d?/(?:20)?\d\d")
_POSTCODE = re.compile(r"\b[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}\b|\b[A-Z]\d[A-Z] ?\d[A-Z]\d\b")
_NAME = r"[A-ZÀ-Þ][a-zß-ÿ]{2,}"
_NUMBER_AND_TOWN = re.compile(rf"(?:\b\d+ {_NAME}(?: {_NAME})?|{_NAME} \d+), {_NAME}")
_LONE_STOP = re.compile(r"[^.]\s\.\s+\w")
_STRESSED = re.compile(rf"(?<![\w*])\*([{LETTER}]{{3,}})\*(?![\w*])")
_LEFT_BLANK = re.compile(
    r"(?<![\w'/.-])[b-hj-zB-HJ-Z](?:h)?(?:-{2,}|—|\.{2,}|…)|\b[A-Za-z]/[a-z]{4}"
)


def tokens_of(sentence: str) -> list[str]:
    """What stands between spaces and punctuation. A mark inside a token stays there."""
    bare = _STRESSED.sub(r"\1", sentence.removeprefix("* "))
    bare = _run_on().sub(" ", bare)
    pieces = (piece.lstrip("'‘¿¡+-!?").rstrip(".!?'-") for piece in _BREAK.split(bare))
    return [piece for piece in pieces if piece]


def has_safe_shape(sentence: str, tokens: list[str]) -> bool:
    if _LONE_STOP.search(sentence) or _LEFT_BLANK.search(sentence.replace("w/", "")):
        return False
    if not all(map(_is_ordinary, tokens)):
        return False
    return _has_safe_numbers(sentence, tokens) and not _has_address(sentence, tokens)


def _is_ordinary(token: str) -> bool:
    shapes = _WORD, _QUANTITY, _MODEL, _MARK, _ABBREVIATION
    return (token.isalpha() and token.isascii()) or any(shape.fullmatch(token) for shape in shapes)


def _has_safe_numbers(sentence: str, tokens: list[str]) -> bool:
    """Amounts, years, sizes and model names are safe. Other numbers are, if short and few."""
    digits, bare, in_a_row = _digits(sentence), 0, 0
    if not digits and _listed("numbers").isdisjoint(
        " ".join(tokens).lower().replace("-", " ").split()
    ):
        return True
    for token, following in pairwise([*tokens, ""]):
        parts = token.lower().split("-")
        if all(part in _listed("numbers") for part in parts):
            in_a_row += len(parts)
            bare += len(parts)
        elif quantity := _QUANTITY.fullmatch(token):
            in_a_row += 1
            has_unit = any(quantity.groups()) or following.lower() in _listed("units")
            if len(quantity["unit"] or "") > LONGEST_UNIT and quantity["unit"].isupper():
                return False  # a telephone number spelt in letters
            if _digits(token) > MOST_BARE_DIGITS and not _SIZE.match(token):
                return False
            if not (has_unit or _YEAR.fullmatch(token) or _SIZE.fullmatch(token)):
                bare += _digits(token)
        elif not _MARK.fullmatch(token):
            in_a_row = 0
        if in_a_row > MOST_NUMBERS_IN_A_ROW or bare > MOST_BARE_DIGITS:
            return False
    return digits <= MOST_BARE_DIGITS or (digits < MOST_DIGITS and not _has_phone(sentence))


def _has_phone(sentence: str) -> bool:
    """A second opinion, on numbers that pass for years or amounts."""
    from phonenumbers import PhoneNumberMatcher

    return any(
        not _SIZE.fullmatch(match.raw_string)
        for region in PHONE_REGIONS
        for match in PhoneNumberMatcher(sentence, region)
    )


def _has_address(sentence: str, tokens: list[str]) -> bool:
    """Whether a word for a street has a house number or a name beside it."""
    streets = _listed("streets")
    for place, token in enumerate(tokens):
        if token.lower() not in streets:
            continue
        before, after = tokens[max(place - 4, 0) : place], tokens[place + 1 : place + 6]
        if token.lower() in vocabulary("en").streets:
            # The name comes first in English, and most of these words have another meaning.
            named = place > 1 and token.istitle() and before[-1].istitle()
            if (named and _ONLY_STREETS.fullmatch(token.lower())) or _follows_house_number(before):
                return True
        elif any(
            _is_house_number(*pair) for pair in pairwise([*before[-2:], token, *after, ""])
        ) or (_ONLY_STREETS.fullmatch(token.lower()) and any(word.istitle() for word in after[:3])):
            return True
    return bool(_POSTCODE.search(sentence) or _NUMBER_AND_TOWN.search(sentence))


def _follows_house_number(before: list[str]) -> bool:
    """As in "12 Old Mill", and not in "2 hour" or "3 of the"."""
    for distance, token in enumerate(reversed(before)):
        if distance and _is_house_number(token, before[-distance]):
            return True
        if token.lower() in vocabulary("en").function | vocabulary("en").units:
            return False
    return False


def _is_house_number(token: str, following: str) -> bool:
    return bool(re.fullmatch(r"\d+[A-Ea-e]?", token)) and following.lower() not in _listed("units")


def _digits(text: str) -> int:
    return len(_DIGIT.findall(text))


@cache
def _run_on() -> re.Pattern[str]:
    """A sentence's end with no space after it, before a word that ends no link, such as "the"."""
    function = {word for word in _listed("function") if len(word) > 2 and word != "com"}
    openings = "|".join(sorted(function | _OPENINGS))
    before_opening = rf"(?<=\w\w)[.!?]+(?=(?:{openings})[ ,'])"
    # No address has these marks in it, or a lone digit for its ending.
    return re.compile(
        rf"(?i){before_opening}|(?<=[a-z]{{3}})(?:[!?]+(?=[a-z]{{3}})|\.(?=\d[.)]? ))"
    )


@cache
def _listed(kind: str) -> frozenset[str]:
    """One list of all languages together."""
    return frozenset().union(*(getattr(vocabulary(language), kind) for language in LANGUAGES))
