"""`hrs` beside its candidates' model, by default and in the paper's form.

python -m benchmarks.hrs_accuracy DATA [--only instruments]
"""

import argparse
from pathlib import Path

from whyrec.evaluation import Entrant, Holdout, evaluate_on, split

CORPORA = ["instruments", "steam"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", default=CORPORA, choices=CORPORA)
    arguments = parser.parse_args()
    for corpus in arguments.only:
        reviews = arguments.data / corpus / "reviews.parquet"
        for kind in ("random", "time"):
            holdout = Holdout.of(split(reviews, f"column:{kind}_split"))
            result = evaluate_on(holdout, ["mf", "hrs"], k=20)
            # The other forms reuse what validation chose for the default, to save time.
            tuned = {name: v for name, v in result["hrs"].chosen.items() if name != "weight"}
            paper = {"preset": "paper", "threshold": tuned["threshold"]}
            others = [
                Entrant("hrs", tuned | {"rank_by": "features"}, "hrs, features alone"),
                Entrant("mf", {"feedback": "ratings"}, "mf on ratings"),
                Entrant("hrs", paper, "hrs in the paper's form"),
                Entrant("hrs", paper | {"candidates": 0}, "the same, all items as candidates"),
            ]
            print(f"{corpus}, {kind}: NDCG@20, and graded NDCG over each user's test items")
            for each in result.results + evaluate_on(holdout, others, k=20).results:
                ranking, order = (100 * each.metrics[name] for name in ("ndcg@20", "order_ndcg"))
                print(f"  {each.label:35} {ranking:6.2f} {order:6.2f}  {each.chosen}", flush=True)


if __name__ == "__main__":
    main()
