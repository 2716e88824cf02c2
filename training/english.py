"""What the English tagger learns from."""

import random
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer

from training import examples, labelled, pool
from training.examples import Example
from training.labelled import Sentence
from training.synthetic import COPULA, Writer, negated
from whyrec.text.outputs import TERM

# This domain of DMASTE is left out, to show how the tagger does on one that it has not seen.
HELD_OUT = "beauty"
# People write these under "cons" when they have none.
NO_COMPLAINT = re.compile(r"\b(none|nothing|n/?a|no cons|any|so far|yet)\b|^\W*(no|not)?\W*$", re.I)
WISH = re.compile(r"\bwish(ed)?\b|\bif only\b|\bwould (be|have been) (nice|better)", re.I)
# A source of examples, and how many of every hundred it gives.
Source = tuple[Callable[[], Example], float]


def labelled_sets(data: Path) -> dict[str, list[Sentence]]:
    """The training parts, with each sentence once."""
    sets = {"mams": labelled.read_mams(data, "train"), "oats": labelled.read_oats(data, "train")}
    sets |= {d: labelled.read_memd(data, d, "train") for d in labelled.MEMD_DOMAINS}
    for domain in labelled.DMASTE_DOMAINS:
        reviews = labelled.read_dmaste(data, domain, "train")
        if reviews and domain != HELD_OUT:
            sets[domain] = [s for review in reviews for s in labelled.split_review(review)]
    for domain in ("restaurant", "laptop", "phone"):
        sets[domain] = labelled.read_mabsa(data, domain, "en", "train")
    # OATS leaves many verdicts unmarked. To whyrec a wish is a complaint, and the sets disagree.
    sets["oats"] = [sentence for sentence in sets["oats"] if sentence.verdicts]
    for name, sentences in sets.items():
        sets[name] = [
            s for s in sentences if not WISH.search(s.text) or any(v < 0 for _, v in s.verdicts)
        ]
    seen = set()
    for name, sentences in sets.items():
        distinct = {labelled.fingerprint(s.text): s for s in sentences}
        sets[name] = [
            s for k, s in distinct.items() if k not in seen and labelled.usable(data, s.text)
        ]
        seen |= distinct.keys()
        print(f"{name}: {len(sets[name])} of {len(sentences)} sentences")
    return sets


def in_turn(items: list[Example], rng: random.Random) -> Callable[[], Example]:
    """Draws every item once before it repeats any."""
    waiting: list[Example] = []

    def draw() -> Example:
        if not waiting:
            waiting.extend(rng.sample(items, len(items)))
        return waiting.pop()

    return draw


def short_by_side(pairs: list[tuple[Sentence, Example]]) -> dict[int, list[Example]]:
    """Short sentences of one side, which can be joined as clauses."""
    found: dict[int, list[Example]] = {1: [], 0: [], -1: []}
    for sentence, example in pairs:
        sides = {side for _, side in sentence.verdicts}
        is_plain = not examples.PERHAPS_ELSEWHERE.search(sentence.text)
        if len(sides) == 1 and 8 < len(sentence.text) < 70 and is_plain:
            found[sides.pop()] += [example] * (3 if examples.feature_terms(sentence) else 1)
    return found


def pros_and_cons(data: Path, features: list[str]) -> dict[int, list[Example]]:
    """A bare list of features, such as "price, size", says nothing once its heading is gone."""
    lines = [
        (text, side)
        for text, side in labelled.read_pros_and_cons(data, "train")
        if 3 < len(text) < 90 and not NO_COMPLAINT.search(text)
    ]
    parts = [[p.strip(" .!").lower() for p in re.split(r"[,;.]", text)] for text, _ in lines]
    counts = Counter((p, side) for (_, side), row in zip(lines, parts, strict=True) for p in row)
    longest_first = "|".join(sorted(features, key=len, reverse=True))
    feature = re.compile(rf"\b({longest_first})s?\b", re.IGNORECASE)
    found: dict[int, list[Example]] = {1: [], -1: []}
    for (text, side), row in zip(lines, parts, strict=True):
        if all(counts[p, -side] <= 0.05 * counts[p, side] for p in row if p):
            example = examples.with_side(text.rstrip(".!,; "), side, 0.35)
            for match in feature.finditer(example.text):
                example.label(TERM, 1, 0.3, *match.span())
                example.label_polarity(labelled.Span(*match.span(), side), 1.2)
            found[side].append(example)
    return found


def _learn_words(writer: Writer, sentences: list[Sentence]) -> None:
    """Add the labelled sets' features, and their adjectives of one clear side, to the phrases'."""
    terms = Counter(
        s.text[t.start : t.end].lower() for s in sentences for t in examples.feature_terms(s)
    )
    writer.lists["term"] += [t for t, n in terms.most_common(400) if re.fullmatch(r"[a-z ]{3,}", t)]
    adjectives = Counter(
        (s.text[o.start : o.end].lower(), o.sentiment)
        for s in sentences
        for o in s.opinions or []
        if COPULA.search(s.text[: o.start]) and s.text[o.start : o.end].isalpha()
    )
    for (word, side), count in adjectives.items():
        if side and count >= 2 and not adjectives[word, -side] and not word.endswith(("ed", "er")):
            writer.lists["good" if side > 0 else "bad"].append(word)


def by_relevance(data: Path, rng: random.Random) -> list[Example]:
    """Real sentences that a rule says are about another product, and as many about this one."""
    sentences = [s for s in pool.corpus_sentences(data, 60_000) if len(s) < 150]
    elsewhere = [s for s in sentences if examples.ELSEWHERE.search(s)]
    here = [s for s in sentences if re.match(r"(This|These) ", s)]
    here = [s for s in here if examples.PERHAPS_ELSEWHERE.search(s) or rng.random() < 0.05]
    print(f"by rule: {len(elsewhere)} about another product, {len(here)} about this one")
    return [examples.with_relevance(s, side) for side, g in enumerate((elsewhere, here)) for s in g]


def sources(data: Path, rng: random.Random) -> list[Source]:
    sets = labelled_sets(data)
    made = {"mams": [*map(examples.from_mams, sets["mams"])]}
    made["oats"] = [examples.to_example(sentence, None) for sentence in sets["oats"]]
    made |= {name: examples.from_targets(sets[name]) for name in sets if name not in made}
    pairs = [pair for name in sets for pair in zip(sets[name], made[name], strict=True)]
    # Complaints are the rarer side and the one that matters more, so they are seen more.
    complaints = [e for s, e in pairs if any(side < 0 for _, side in s.verdicts)]
    real = [e for _, e in pairs] + complaints[::2]
    # So are the sets that have most neutral terms and most sentences of mixed opinion.
    real += made["mams"] + made["restaurant"] + made["Laptop"]
    denials = [e for pair in pairs * 3 if (e := negated(*pair, rng))]
    clauses = short_by_side(pairs)
    clauses[-1] += [e for e in denials if len(e.text) < 70]
    writer = Writer("en", clauses, rng)
    features = list(writer.lists["term"])
    _learn_words(
        writer, [s for name in ("mams", "Laptop", "Hotel", "restaurant") for s in sets[name]]
    )
    lines = {side: in_turn(found, rng) for side, found in pros_and_cons(data, features).items()}
    rated = [examples.with_side(text, side, 0.15) for text, side in pool.short_verdicts(data)]

    def terse_lines() -> Example:
        sides = rng.choice([[1, -1], [-1, 1], [1, -1], [-1, 1], [-1], [-1], [1]])
        return writer.join([(lines[side](), side) for side in sides], bare=rng.random() < 0.7)

    one_sided = [
        (example, sentence.verdicts[0][1])
        for sentence, example in pairs
        if {side for _, side in sentence.verdicts} in ({1}, {-1})
        and examples.feature_terms(sentence)
        and len(sentence.text) < 110
    ]
    one_sided += [pair for pair in one_sided if pair[1] < 0]

    return [
        (in_turn(real, rng), 54),
        (lambda: writer.distracted(*rng.choice(one_sided)), 3),
        (in_turn(by_relevance(data, rng), rng), 2),
        (terse_lines, 11),
        (writer.mixed, 9),
        (writer.single, 11),
        (writer.terse, 9),
        (writer.unpunctuated, 2),
        (writer.elsewhere, 4),
        (in_turn(denials, rng), 1.5),
        (in_turn(rated, rng), 1.5),
    ]


def priors(data: Path, tokenizer: Tokenizer) -> torch.Tensor:
    """For each word piece, how far it leans to praise in each of three large rated sets.

    Counting reads far more text than training can, so rare words start with their usual side.
    """
    columns = []
    for rows in (labelled.read_pros_and_cons(data, "train"), *pool.rated_reviews(data)):
        counts = np.zeros((2, tokenizer.get_vocab_size()))
        encodings = tokenizer.encode_batch_fast([text[:600] for text, _ in rows])
        for encoding, (_, side) in zip(encodings, rows, strict=True):
            counts[int(side > 0), encoding.ids] += 1
        shares = counts.sum(1, keepdims=True) / counts.sum()
        against, in_favour = np.log(counts / shares + 12 / shares.min() ** 0.5)
        columns.append(in_favour - against)
    return torch.tensor(np.stack(columns, 1)).float().clip(-2.5, 2.5)
