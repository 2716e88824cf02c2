"""`askat` against `kgat`: NDCG, and how often each lists an item that the user went on to rate low.

python -m benchmarks.askat_dislikes DATA [--corpus instruments] [--split time] [--set KEY=VALUE]

A model that lists fewer of any test items also lists fewer disliked ones. So the liked ones are
counted too, and the share of low ratings among all the listed test items compares the two.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.stats import ttest_rel

from benchmarks.accuracy import split_of
from whyrec.data.corpus import DISLIKED_BELOW, LIKED_FROM
from whyrec.evaluation import Entrant, Holdout, evaluate_on
from whyrec.ranking import metrics

MODELS, K = ("kgat", "askat"), 20


def measure(holdout, entrant):
    """Overall shares, and those that the two models are compared on user by user."""
    [result] = evaluate_on(holdout, entrant, k=K).results
    test = holdout.held_out
    disliked, liked = (
        test.where(rows) for rows in (test.ratings < DISLIKED_BELOW, test.ratings >= LIKED_FROM)
    )
    listed, bad, good = (
        metrics.gains(result.lists, rows).sum(axis=1) for rows in (test, disliked, liked)
    )
    overall = {
        f"ndcg@{K}": result.metrics[f"ndcg@{K}"],
        "disliked items listed": bad.sum() / len(disliked.items),
        "liked items listed": good.sum() / len(liked.items),
        "disliked among the listed": bad.sum() / listed.sum(),
    }
    has_dislikes = disliked.lengths > 0
    by_user = {
        f"ndcg@{K}": result.per_user[f"ndcg@{K}"],
        "disliked items listed": bad[has_dislikes] / disliked.lengths[has_dislikes],
    }
    return overall, by_user


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpus", default="steam", choices=["steam", "instruments"])
    parser.add_argument("--split", default="random", choices=["time", "random"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    settings = dict(pair.split("=", 1) for pair in arguments.set)
    holdout = Holdout.of(*split_of(arguments.data, f"{arguments.corpus}-{arguments.split}"))
    ratings = holdout.held_out.ratings
    print(f"{len(ratings):,} test rows, {(ratings < DISLIKED_BELOW).sum():,} of them rated low.")
    print(f"In percent, for lists of {K}: the mean ± the standard deviation over the seeds.")

    user_means = []
    for model in MODELS:
        entrants = [Entrant(model, settings, seed=seed) for seed in range(arguments.seeds)]
        overall, by_user = zip(*(measure(holdout, each) for each in entrants), strict=True)
        for name in overall[0]:
            shares = 100 * np.array([run[name] for run in overall])
            spread = f" ± {shares.std(ddof=1):.2f}" if len(shares) > 1 else ""
            print(f"{model:6} {name:26} {shares.mean():.2f}{spread}", flush=True)
        user_means.append({name: np.mean([run[name] for run in by_user], 0) for name in by_user[0]})
    for name in user_means[0]:
        p_value = ttest_rel(*(means[name] for means in user_means)).pvalue
        print(f"{name}, by a paired t-test over users: p = {p_value:.3f}")


if __name__ == "__main__":
    main()
