"""Whether a sentence names a person, and whether it is civil about those whom it mentions."""

import re
from functools import cache, lru_cache
from itertools import pairwise

from whyrec.explain.safe_words import NOT_WORDS, WORD, Standing, standing_of
from whyrec.explain.vocabulary import REMEMBERED_WORDS, Vocabulary, listed, vocabulary

# How many words on each side of a person are taken to be about them.
BEFORE_A_PERSON, AFTER_A_PERSON = 2, 6

_CLAUSE_END = re.compile(r"[.;!] |\b(?:but|because|aber|pero|mais|maar|mas)\b")
_PERSON = "PERSON"
_TITLE = re.compile(
    r"\b(?:Mr|Mrs|Ms|Miss|Dr|Herrn?|Frau|Sra?|Señora?|Mme"
    r"|Monsieur|Madame|Dhr|[Mm]eneer|[Mm]evrouw|Senhora?)\.? [A-Z]"
)
_SIGN_OFF = r"[~–—-]+|(?i:regards|cheers|signed|sincerely|thanks),"
_SIGNATURE = re.compile(rf"[\s.!](?:{_SIGN_OFF}) ?[A-Z][a-z]+(?: [A-Z][a-z]*)?\.?$")
_CAPITALISED = r"[A-ZÀ-Þ][a-zß-ÿ]"
_TWO_CAPITALISED = re.compile(rf"\b(?=({_CAPITALISED}+) (?:{_CAPITALISED}|[A-Z]\.))")


def names_someone(
    sentence: str, written: list[str], words: Vocabulary, titled: frozenset[str]
) -> bool:
    """Two capitalised words are safe where the first is an ordinary word, as in "Dark Souls"."""
    names = listed("names").intersection(map(str.lower, written)) - titled - words.function
    for word, following in pairwise([*written, ""]) if names else ():
        # In lower case, a given name counts only where it and the next word are both rare.
        is_rare_pair = following and not words.is_common(word) and not words.is_common(following)
        if word.lower() in names and (word.istitle() or (word.islower() and is_rare_pair)):
            return True
    for match in _TWO_CAPITALISED.finditer(sentence):
        first = match[1].lower()
        if first in titled or (match.start() == 0 and first in words.function):
            continue
        if first in listed("ambiguous_names"):
            return True
        standings = (standing_of(first, language) for language in (words.language, "en"))
        if words.language != "de" and Standing.KNOWN not in standings:
            return True
    return bool(_TITLE.search(sentence) or _SIGNATURE.search(sentence))


def is_civil(lowered: str, words: Vocabulary, titled: frozenset[str]) -> bool:
    """Beside a person, only common words that are not harsh are safe, and the words of trade."""
    marked = _addressing(words.language).sub(_PERSON, lowered)
    for clause in _CLAUSE_END.split(marked):
        said = WORD.findall(NOT_WORDS.sub("", clause))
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
