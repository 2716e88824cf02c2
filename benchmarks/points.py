"""Points and quoted complaints against people's labels.

    python -m benchmarks.points DATA [--part dev]

Ding, Liu and Yu's nine products and DMASTE's `dev` part chose the settings. DMASTE's `test` part is
held out from that, and from the tagger's training. It names no products, so an item there is 30
reviews of one department. Neither set has stars.
"""

import argparse
import re
from collections import Counter
from pathlib import Path
from statistics import fmean

import polars as pl

import whyrec
from training.labelled import DMASTE_DOMAINS, read_dmaste, split_review
from whyrec.explain.vocabulary import vocabulary

REVIEWS_AN_ITEM = 30
FEATURES, POINTS = 8, 10
# Two files mark no reviews, so their sentences are taken this many at a time.
SENTENCES_A_REVIEW = 8
_LABEL = re.compile(r"([^,\[\]]+)\[([+-])\d?\]")

Sentence = tuple[str, list[tuple[str, int]]]
Items = dict[str, list[list[Sentence]]]


def read_reviews(file: Path) -> list[list[Sentence]]:
    """Each sentence has its marked features, with their signs."""
    reviews: list[list[Sentence]] = [[]]
    for line in file.read_text(encoding="utf-8").splitlines():
        if line.startswith("[t]"):
            reviews.append([])
        elif "##" in line:
            marks, _, text = line.partition("##")
            labels = [(f.strip().lower(), 1 if s == "+" else -1) for f, s in _LABEL.findall(marks)]
            reviews[-1].append((text.strip(), labels))
    if len(reviews := [review for review in reviews if review]) == 1:
        firsts = range(0, len(reviews[0]), SENTENCES_A_REVIEW)
        return [reviews[0][first : first + SENTENCES_A_REVIEW] for first in firsts]
    return reviews


def fitted(items: Items) -> whyrec.Recommender:
    rows = [
        (f"{item} {number}", item, "\n".join(text for text, _ in review))
        for item, reviews in items.items()
        for number, review in enumerate(reviews)
    ]
    return whyrec.fit(pl.DataFrame(rows, ["user", "item", "text"], orient="row"), model="popular")


def stems(text: str) -> set[str]:
    return set(map(vocabulary("en").stem, re.findall(r"\w+", text.lower())))


def signs_of(quote: str, reviews: list[list[Sentence]]) -> set[int]:
    return {s for review in reviews for text, labels in review if quote in text for _, s in labels}


def cut(products: Items) -> Items:
    return {
        f"{item} {first}": reviews[first : first + REVIEWS_AN_ITEM]
        for item, reviews in products.items()
        for first in range(0, len(reviews) - REVIEWS_AN_ITEM + 1, REVIEWS_AN_ITEM)
    }


def read_department(data: Path, department: str, part: str) -> list[list[Sentence]]:
    return [
        [(each.text, [v for v in each.verdicts if v[1]]) for each in split_review(review)]
        for review in read_dmaste(data, department, part)
    ]


def report_features(products: Items, show: bool) -> None:
    model, named = fitted(products), []
    for item, reviews in products.items():
        judged = Counter(f for review in reviews for _, labels in review for f, _ in labels)
        features = [feature for feature, _ in judged.most_common(FEATURES)]
        points = model.item(item).points[:POINTS]
        missed = [f for f in features if not any(stems(f) <= stems(p.label) for p in points)]
        named.append(1 - len(missed) / FEATURES)
        if show:
            print(item, "misses", missed)
            print("   ", "; ".join(f"{p.label} +{p.praise} -{p.complaints}" for p in points))
    print(f"Most judged features named in a label of the first {POINTS} points: {fmean(named):.0%}")


def report_complaints(name: str, shops: list[Items]) -> None:
    shown = []
    for items in shops:
        model = fitted(items)
        shown += [signs_of(q.text, items[item]) for item in items for q in model.item(item).cons]
    true, marked = sum(-1 in signs for signs in shown), sum(map(bool, shown))
    count = sum(map(len, shops))
    print(f"{name}, as {count} items of {REVIEWS_AN_ITEM} reviews")
    print(f"  Quoted complaints on the right side: {true} of {marked} marked, {true / marked:.1%}")
    print(f"  Quoted complaints that people left unmarked: {len(shown) - marked}")
    print(f"  True complaints shown for an item: {true / count:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=["dev", "test"], default="test", help="of DMASTE")
    parser.add_argument("--show", action="store_true", help="also print each product's points")
    arguments = parser.parse_args()
    files = sorted((arguments.data / "absa/liu/product_reviews_2").glob("*.txt"))
    products = {file.stem: read_reviews(file) for file in files if file.stem != "README"}
    report_features(products, arguments.show)
    report_complaints("The nine products", [cut(products)])
    shops = [cut({d: read_department(arguments.data, d, arguments.part)}) for d in DMASTE_DOMAINS]
    report_complaints(f"DMASTE's {arguments.part} part", shops)


if __name__ == "__main__":
    main()
