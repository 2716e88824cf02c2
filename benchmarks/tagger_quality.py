"""Score `whyrec.extract` against people's labels.

python -m benchmarks.tagger_quality DATA [dev|test]
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

import whyrec
from training import labelled

# For each domain: the aspect names to ask for, and the ending of the categories that each means.
NAMED = {
    "Restaurant": {
        "food": "food#quality",
        "service": "service#general",
        "ambience": "ambience#general",
        "price": "#prices",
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


def term_scores(sentences, gold_terms):
    """Exact-span precision, recall and F1; then polarity and sign on the true terms found."""
    found = {}
    for review, quote, start, end, sentiment in (
        extract(sentences)
        .drop_nulls("term")["review", "quote", "start", "end", "sentiment"]
        .iter_rows()
    ):
        shift = sentences[review].text.find(quote)
        found[review, shift + start, shift + end] = sentiment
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
    agreement = np.mean([np.mean(judged[judged[:, 0] == side, 1] == side) for side in (-1, 1)])
    return {"verdict found": len(judged) / len(pairs), "balanced agreement": agreement}


def show(name, scores):
    print(f"{name:32}", "  ".join(f"{key} {100 * value:.1f}" for key, value in scores.items()))


def main(data, part="test"):
    sets = {
        domain: labelled.read_memd(data, domain, part.title()) for domain in labelled.MEMD_DOMAINS
    }
    mams = labelled.read_mams(data, "val" if part == "dev" else part)
    show("MAMS", term_scores(mams, lambda sentence: sentence.terms))
    for domain, sentences in sets.items():
        show(f"{domain}, features only", term_scores(sentences, labelled.feature_terms))
        show(f"{domain}, as published", term_scores(sentences, lambda sentence: sentence.terms))
    sets["OATS"] = labelled.read_oats(data, part)
    for domain, sentences in sets.items():
        show(f"{domain}, named aspects", verdict_scores(sentences, NAMED[domain]))
        print(
            f"{'':32} discovered:",
            ", ".join(extract(sentences)["aspect"].drop_nulls().value_counts(sort=True)["aspect"]),
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
