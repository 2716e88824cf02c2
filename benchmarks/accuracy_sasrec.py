"""Train RecTools' SASRec on FOLDER/train.csv, and write its lists after each number of epochs.

python benchmarks/accuracy_sasrec.py FOLDER EPOCHS ...
"""

import sys

import pandas as pd
from pytorch_lightning import Trainer, seed_everything
from rectools.dataset import Dataset
from rectools.models import SASRecModel


def quiet_trainer():
    return Trainer(
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        max_epochs=0,
    )


def main(folder, *stops):
    seed_everything(0, verbose=False)
    rows = pd.read_csv(
        f"{folder}/train.csv", dtype={"user": str, "item": str}, parse_dates=["time"]
    )
    names = {"user": "user_id", "item": "item_id", "time": "datetime"}
    dataset = Dataset.construct(rows.rename(columns=names).assign(weight=1.0))
    model = SASRecModel(
        n_factors=64, n_heads=2, session_max_len=20, lr=0.002, get_trainer_func=quiet_trainer
    )
    done = 0
    for stop in map(int, stops):
        model.fit_partial(dataset, stop - done, stop - done)
        done = stop
        lists = model.recommend(
            rows["user"].unique(), dataset, 20, filter_viewed=True, on_unsupported_targets="ignore"
        )
        lists = lists.rename(columns={new: old for old, new in names.items()})
        lists[["user", "item", "rank"]].to_csv(f"{folder}/{stop}.csv", index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
