"""Short labels, such as headers and statuses, in one spelling so that they can be looked up."""

import re
import unicodedata


def folded(text: str) -> str:
    """The text without case or accents."""
    return re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).casefold()


def plain_words(label: str) -> str:
    """The labels "Not_Approved" and "notApproved" are both "not approved"."""
    if re.fullmatch(r"\s*-?\d+([.,]0+)?\s*", label):
        return re.split("[.,]", label.strip())[0]
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label[:200])
    return " ".join(re.findall(r"[^\W_]+|[✓✔✅✗✘❌]", folded(spaced)))


def split_names(names: str) -> tuple[str, ...]:
    """A long list of names, written apart by spaces."""
    return tuple(names.split())


def phrase_set(phrases: str) -> frozenset[str]:
    """A set of phrases in plain words. They are given apart by spaces, with `_` inside each."""
    return frozenset(map(plain_words, phrases.split()))


YES = phrase_set("1 true t yes y x ✓ ✔ ✅ ja j wahr waar oui vrai si verdadero sim verdadeiro")
NO = phrase_set("0 false f no n ✗ ✘ ❌ nein falsch nee onwaar non faux falso não")
