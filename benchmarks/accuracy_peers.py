"""Other libraries' models as entrants. Each is tuned on a validation slice, and refitted."""

import itertools
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

import whyrec
from whyrec.evaluation import Holdout, OutsideLists, evaluate_on

K = 20
ALS_GRID = list(itertools.product((32, 128), (0.1, 10, 100), (1, 10, 40)))
SASREC_EPOCHS = (5, 10, 15, 20, 30)


def validation_of(holdout):
    """A split of the training rows, of the same kind as the one that the peer is to face."""
    method = "time" if holdout.train.goal == "next" else "random"
    return Holdout.of(whyrec.split(holdout.train, method))


def ndcg(holdout, lists):
    return evaluate_on(holdout, lists, k=K).results[0].metrics[f"ndcg@{K}"]


def als(holdout):
    from implicit.cpu.als import AlternatingLeastSquares

    def lists(rows, factors, penalty, alpha):
        train, users = rows.train, rows.known.users
        seen = csr_matrix(train.histories.matrix(train.item_count))
        with threadpool_limits(1, "blas"):  # Its documentation asks for this.
            model = AlternatingLeastSquares(factors, penalty, alpha, random_state=0)
            model.fit(seen, show_progress=False)
            items, _ = model.recommend(users, seen[users], N=K)
        table = {
            "user": train.user_ids.gather(np.repeat(users, K)),
            "item": train.item_ids.gather(items.ravel()),
        }
        return OutsideLists(pl.DataFrame(table), "implicit ALS")

    trial = validation_of(holdout)
    return lists(holdout, *max(ALS_GRID, key=lambda each: ndcg(trial, lists(trial, *each))))


def sasrec(holdout, python):
    """RecTools pins an older NumPy than whyrec's, so it runs in an interpreter of its own."""

    def lists(rows, epochs):
        with tempfile.TemporaryDirectory() as folder:
            rows.train.corpus.pairs.select("user", "item", "time").write_csv(f"{folder}/train.csv")
            script = Path(__file__).with_name("accuracy_sasrec.py")
            subprocess.run([python, script, folder, *map(str, epochs)], check=True)
            return {n: OutsideLists(f"{folder}/{n}.csv", "RecTools SASRec") for n in epochs}

    trial = validation_of(holdout)
    tried = lists(trial, SASREC_EPOCHS)
    best = max(tried, key=lambda epochs: ndcg(trial, tried[epochs]))
    print(f"SASRec does best on validation after {best} epochs.", flush=True)
    return lists(holdout, [best])[best]
