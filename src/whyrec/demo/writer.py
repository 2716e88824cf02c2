"""Composes a synthetic review's sentences from the phrase bank."""

import random
import re
import tomllib
from importlib.resources import files
from typing import Any

_SLOT = re.compile(r"<(\w+)>")
_CHOICE = re.compile(r"\{([^{}]*)\}")
_TRIES_FOR_A_NEW_SENTENCE = 12


def bundled(name: str) -> dict[str, Any]:
    return tomllib.loads(files("whyrec.demo").joinpath(name).read_text(encoding="utf-8"))


class Writer:
    def __init__(self, chance: random.Random) -> None:
        self._chance = chance
        self._bank = bundled("phrases.toml")
        self._written: set[str] = set()
        self._setting: dict[str, list[str]] = {}

    def begin_review(self) -> None:
        """A review tells of one trip and one companion."""
        slots = self._bank["slots"]
        self._setting = {name: [self._chance.choice(slots[name])] for name in ("trip", "person")}

    def aspects(self, category: str) -> list[str]:
        return [name for name in (*self._bank[category], *self._bank["shared"]) if name != "slots"]

    def opinion(self, category: str, aspect: str, pleased: bool) -> str:
        """A sentence about the aspect, and if possible one that nobody has written yet."""
        phrases = (self._bank["shared"] | self._bank[category])[aspect]
        for _ in range(_TRIES_FOR_A_NEW_SENTENCE):
            sentence = self._compose(phrases["praise" if pleased else "complaints"], category)
            if sentence not in self._written:
                break
        self._written.add(sentence)
        return sentence

    def filler(self, category: str, kind: str) -> str:
        return self._compose(self._bank["filler"][kind], category)

    def title(self, category: str, mood: str) -> str:
        return self._compose(self._bank["titles"][mood], category)

    def _compose(self, phrases: list[str], category: str) -> str:
        slots = self._bank["slots"] | self._bank[category]["slots"] | self._setting
        text = self._chance.choice(phrases)
        while "<" in text or "{" in text:
            text = _CHOICE.sub(lambda match: self._chance.choice(match[1].split("|")), text)
            text = _SLOT.sub(lambda match: self._chance.choice(slots[match[1]]), text)
        return text[0].upper() + text[1:]
