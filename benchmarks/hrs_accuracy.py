"""`hrs` beside its candidates' model, by default and in the paper's form.

Usage: python -m benchmarks.hrs_accuracy DATA_FOLDER
"""

import sys
from pathlib import Path

from whyrec.evaluation import Entrant, Holdout, evaluate_on, split

RATINGS = {"feedback": "ratings"}
PAPER = RATINGS | {"rank_by": "features", "ubiquity": 1}


def main(data):
    for corpus in ("instruments", "steam"):
        for kind in ("random", "time"):
            holdout = Holdout.of(split(data / corpus / "reviews.parquet", f"column:{kind}_split"))
            result = evaluate_on(holdout, ["mf", "hrs"], k=20)
            # The other forms reuse what validation chose for the default, to save time.
            tuned = {name: v for name, v in result["hrs"].chosen.items() if name != "weight"}
            paper = PAPER | {"threshold": tuned["threshold"]}
            others = [
                Entrant("hrs", tuned | {"rank_by": "features"}, "hrs, features alone"),
                Entrant("mf", RATINGS, "mf on ratings"),
                Entrant("hrs", paper, "hrs on ratings, features alone"),
                Entrant("hrs", paper | {"candidates": 0}, "the same, all items as candidates"),
            ]
            print(f"{corpus}, {kind}: NDCG@20, and graded NDCG over each user's test items")
            for each in result.results + evaluate_on(holdout, others, k=20).results:
                ranking, order = (100 * each.metrics[name] for name in ("ndcg@20", "order_ndcg"))
                print(f"  {each.label:35} {ranking:6.2f} {order:6.2f}  {each.chosen}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
