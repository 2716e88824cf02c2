"""Score `whyrec.extract` against people's labels.

python -m benchmarks.tagger_quality DATA [dev|test] [english|multilingual]
"""

import random
import sys
import warnings
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

import whyrec
from training import english, examples, labelled, multilingual

# For each domain: the aspect names to ask for, and the ending of the categories that each means.
NAMED = {
    "M-ABSA restaurant": {
        "food": "food quality",
        "service": "service general",
        "ambience": "ambience general",
        "price": " prices",
    },
    "Hotel": {
        "service": "service#general",
        "location": "location#general",
        "cleanliness": "#cleanliness",
        "comfort": "#comfort",
        "price": "#prices",
    },
    "Laptop": {
        "price": "#price",
        "performance": "laptop#operation_performance",
        "quality": "laptop#quality",
        "weight": "#portability",
        "battery": "battery#operation_performance",
    },
    "Clothing": {"size": "#size", "quality": "#quality", "looks": "#looking", "price": "#prices"},
    "Books": {"plot": "#plot", "characters": "#characters", "writing": "book#quality"},
    "OATS": {
        "taste": "food quality",
        "price": " prices",
        "delivery": "shipment delivery",
        "packaging": "shipment quality",
    },
}


def extract(sentences, aspects=None):
    return whyrec.extract_text([sentence.text for sentence in sentences], aspects=aspects)


def found_terms(sentences):
    """Each term's sentence, start and end, with its sentiment."""
    found = {}
    mentions = extract(sentences).drop_nulls("term")
    for review, quote, start, end, side in mentions[
        "review", "quote", "start", "end", "sentiment"
    ].rows():
        shift = sentences[review].text.find(quote)
        found[review, shift + start, shift + end] = side
    return found


def term_scores(sentences, gold_terms):
    """Exact-span precision, recall and F1; then polarity and sign on the true terms found."""
    found = found_terms(sentences)
    gold = {
        (i, t.start, t.end): t.sentiment for i, s in enumerate(sentences) for t in gold_terms(s)
    }
    pairs = np.array([(gold[key], found[key]) for key in gold.keys() & found.keys()])
    polar = pairs[(pairs != 0).all(axis=1)]
    return {
        "precision": len(pairs) / len(found),
        "recall": len(pairs) / len(gold),
        "F1": 2 * len(pairs) / (len(found) + len(gold)),
        "three-way": np.mean(pairs[:, 0] == pairs[:, 1]),
        "sign": np.mean(polar[:, 0] == polar[:, 1]),
    }


def judged_term_scores(sentences):
    """Terms with praise or a complaint, matched by overlap. A neutral reading is a miss."""
    ours = [[] for _ in sentences]
    for (number, start, end), side in found_terms(sentences).items():
        ours[number] += [labelled.Span(start, end, side)] * abs(side)
    theirs = [[term for term in sentence.terms if term.sentiment] for sentence in sentences]

    def matches(asked, offered):
        return [
            next(
                (a.sentiment * b.sentiment for b in others if a.start < b.end and b.start < a.end),
                0,
            )
            for spans, others in zip(asked, offered, strict=True)
            for a in spans
        ]

    recalled, precise = np.array(matches(theirs, ours)), np.array(matches(ours, theirs))
    return {
        "recall": np.mean(recalled != 0),
        "precision": np.mean(precise != 0),
        "sign": np.mean(recalled[recalled != 0] > 0),
    }


def joined(left, joint, right):
    shift = len(left.text) + len(joint)
    moved = [replace(t, start=t.start + shift, end=t.end + shift) for t in right.terms]
    return labelled.Sentence(left.text + joint + right.text + ".", left.terms + moved)


def opposite_pairs(clauses, joint, count=500):
    """Synthetic sentences: a real praise and a real complaint, in either order."""
    rng = random.Random(0)
    sides = [[c for c in clauses if {t.sentiment for t in c.terms} == {side}] for side in (1, -1)]
    pairs = [rng.sample([rng.choice(side) for side in sides], 2) for _ in range(count)]
    return [joined(left, joint, right) for left, right in pairs]


def whole_clauses(sentences):
    return [
        labelled.Sentence(s.text.rstrip(".! "), examples.feature_terms(s))
        for s in sentences
        if len(s.text) < 90 and len({side for _, side in s.verdicts}) == 1
    ]


def terse_clauses(sentences):
    """Phrases such as "flimsy hinge", where a real opinion stands right before its term."""
    return [
        labelled.Sentence(
            s.text[o.start : t.end], [replace(t, start=t.start - o.start, end=t.end - o.start)]
        )
        for s in sentences
        for t in examples.feature_terms(s)
        for o in s.opinions
        if o.end + 1 == t.start and o.sentiment == t.sentiment and o.end - o.start < 15
    ]


def complaint_scores(reviews):
    """Whether a review has a complaint at all."""
    ours = set(extract(reviews).filter(pl.col("sentiment") < 0)["review"])
    theirs = {i for i, r in enumerate(reviews) if any(side < 0 for _, side in r.verdicts)}
    return {"precision": len(ours & theirs) / len(ours), "recall": len(ours & theirs) / len(theirs)}


def show_thresholds(name, sentences):
    """Of the verdicts kept at each threshold: the share that people also gave, and the share on
    the right side where people gave any."""
    verdicts = extract(sentences).filter(pl.col("sentiment") != 0)
    given = [
        {side for _, side in sentences[review].verdicts} - {0} for review in verdicts["review"]
    ]
    verdicts = verdicts.with_columns(
        judged=pl.Series([bool(sides) for sides in given]),
        agreed=pl.Series([a in b for a, b in zip(verdicts["sentiment"], given, strict=True)]),
    )
    for side, word in ((-1, "complaints"), (1, "praise")):
        rows = verdicts.filter(sentiment=side)
        for confidence in (0, 0.6, 0.7, 0.8, 0.9):
            kept = rows.filter(pl.col("confidence") >= confidence)
            if len(kept):
                scores = {
                    "kept": len(kept) / len(rows),
                    "mean confidence": kept["confidence"].mean(),
                    "agreed": kept["agreed"].mean(),
                    "right side": kept.filter("judged")["agreed"].mean(),
                }
                show(f"{name}, {word} at {confidence}", scores)


def verdict_scores(sentences, named):
    """How many of people's verdicts get one of ours, and balanced agreement on those."""
    net = (
        extract(sentences, list(named))
        .drop_nulls("aspect")
        .group_by("review", "aspect")
        .agg(pl.col("sentiment").sum().sign())
    )
    ours = {(review, aspect): sign for review, aspect, sign in net.iter_rows()}
    theirs = Counter()
    for i, sentence in enumerate(sentences):
        for category, sentiment in sentence.verdicts:
            for name, ending in named.items():
                if category.endswith(ending):
                    theirs[i, name] += sentiment
    pairs = np.array([(np.sign(total), ours.get(key, 0)) for key, total in theirs.items() if total])
    judged = pairs[pairs[:, 1] != 0]
    sides = np.unique(judged[:, 0])
    agreement = np.mean([np.mean(judged[judged[:, 0] == side, 1] == side) for side in sides])
    return {"verdict found": len(judged) / len(pairs), "balanced agreement": agreement}


def show(name, scores):
    print(f"{name:44}", "  ".join(f"{key} {100 * value:.1f}" for key, value in scores.items()))


def show_english(data, part):
    sets = {domain: labelled.read_memd(data, domain, part) for domain in labelled.MEMD_DOMAINS}
    opinionated = [sentence for sentences in sets.values() for sentence in sentences]
    sets["M-ABSA restaurant"] = labelled.read_mabsa(data, "restaurant", "en", part)
    show("MAMS", term_scores(labelled.read_mams(data, part), lambda sentence: sentence.terms))
    for domain, sentences in sets.items():
        show(f"{domain}, features only", term_scores(sentences, examples.feature_terms))
    show("Terse opposites", judged_term_scores(opposite_pairs(terse_clauses(opinionated), ", ")))
    show(
        "Joined opposites", judged_term_scores(opposite_pairs(whole_clauses(opinionated), " and "))
    )
    sets["OATS"] = labelled.read_oats(data, part)
    for domain, sentences in sets.items():
        show(f"{domain}, named aspects", verdict_scores(sentences, NAMED[domain]))
    unseen = labelled.read_dmaste(data, english.HELD_OUT, part)
    show("Unseen domain, complaining reviews", complaint_scores(unseen))
    show_thresholds(
        "Unseen domain", [s for review in unseen for s in labelled.split_review(review)]
    )
    products = list(labelled.read_product_reviews(data).values())
    show_thresholds("Nine products", [s for each in products for s in each][part == "test" :: 2])


def show_multilingual(data, part):
    for language in multilingual.LANGUAGES:
        for domain in ("restaurant", "laptop"):
            sentences = labelled.read_mabsa(data, domain, language, part)
            show(f"M-ABSA {domain}, {language}", judged_term_scores(sentences))


def main(data, part="test", only=None):
    warnings.simplefilter("ignore", whyrec.WhyrecWarning)
    for name, show_scores in (("english", show_english), ("multilingual", show_multilingual)):
        if only in (None, name):
            show_scores(data, part)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
