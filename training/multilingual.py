"""What the tagger for German, Spanish, French, Dutch and Portuguese learns from.

M-ABSA marks no opinion words, so those are learnt from English and from synthetic sentences.
M-ABSA's names for the product itself stay terms: no rule here can tell them in five languages.
"""

import random
from pathlib import Path

from training import english, examples, labelled
from training.english import Source, in_turn
from training.labelled import Sentence
from training.synthetic import Writer
from whyrec.text import tagger

LANGUAGES = ("de", "es", "fr", "nl", "pt")


def translated(data: Path, language: str) -> dict[str, list[Sentence]]:
    """Each domain's training sentences, less those that translate a barred one."""
    sets = {}
    for domain in labelled.MABSA_DOMAINS:
        sets[domain] = [
            sentence
            for original, sentence in labelled.read_mabsa_pairs(data, domain, language)
            if labelled.usable(data, original.text) and sentence.verdicts
        ]
    return sets


def plain_statements(data: Path, language: str) -> list[Sentence]:
    """Translations of sentences that give no verdict.

    The food set leaves many verdicts unmarked, so the English tagger must also find none.
    """
    pairs = [
        (original.text, sentence.text)
        for original, sentence in labelled.read_mabsa_pairs(data, "food", language)
        if not original.verdicts and labelled.usable(data, original.text)
    ]
    found = tagger.tag([original for original, _ in pairs])
    return [
        Sentence(text, None, [])
        for (_, text), spans in zip(pairs, found, strict=True)
        if not spans["sentiment"].any()
    ]


def _example(domain: str, sentence: Sentence) -> examples.Example:
    if domain != "phone":
        return examples.to_example(sentence, sentence.terms, outside=0.6)
    # The phone set marks whole phrases, and words such as "good", as terms.
    short = [t for t in examples.feature_terms(sentence) if t.end - t.start < 22]
    return examples.to_example(sentence, short, outside=0.25)


def sources(data: Path, rng: random.Random) -> list[Source]:
    real, plain, writers = [], [], []
    for language in LANGUAGES:
        pairs = [
            (sentence, _example(domain, sentence))
            for domain, sentences in translated(data, language).items()
            for sentence in sentences
            if len(sentence.text) < 220
        ]
        real += [example for _, example in pairs]
        real += [e for s, e in pairs if any(side < 0 for _, side in s.verdicts)][::2]
        plain += [examples.to_example(s, None) for s in plain_statements(data, language)]
        writers.append(Writer(language, english.short_by_side(pairs), rng))
    sets = english.labelled_sets(data)
    originals = [
        examples.to_example(s, [t for t in s.terms if not _is_pronoun(s, t)])
        for name in (*labelled.MEMD_DOMAINS, "electronics", "fashion", "home")
        for s in sets[name]
        if len(s.text) < 140 and (s.verdicts or rng.random() < 0.6)
    ]
    in_english = Writer("en", {}, rng)
    terse = english.pros_and_cons(data, in_english.lists["term"])
    lines = {side: in_turn(found, rng) for side, found in terse.items()}

    def terse_lines() -> examples.Example:
        return in_english.join([(lines[side](), side) for side in rng.sample([1, -1], 2)], True)

    return [
        (in_turn(real, rng), 38),
        (in_turn(plain, rng), 5),
        (in_turn(originals, rng), 20),
        (terse_lines, 3),
        (lambda: rng.choice(writers).mixed(), 8),
        (lambda: rng.choice([*writers, in_english]).single(), 14),
        (lambda: rng.choice([*writers, in_english]).terse(), 11),
        (lambda: rng.choice(writers).unpunctuated(), 1),
        (lambda: rng.choice([*writers, in_english]).elsewhere(), 4),
    ]


def _is_pronoun(sentence: Sentence, term: labelled.Span) -> bool:
    return bool(examples.PRONOUN.fullmatch(sentence.text[term.start : term.end].lower()))
