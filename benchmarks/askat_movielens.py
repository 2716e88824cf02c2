"""`kgat` on MovieLens-100K with its knowledge graph, beside RecBole's KGAT on the same test rows.

python -m benchmarks.askat_movielens DATA [--recbole PYTHON]
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from benchmarks import sagcn_recbole
from whyrec.evaluation import Entrant, Holdout, evaluate_on, split
from whyrec.models.askat.settings import KgatSettings
from whyrec.models.training.trainer import validation_entries

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("--recbole", metavar="PYTHON", help="the Python of RecBole's environment")
parser.add_argument("--recbole-epochs", type=int, default=300)
arguments = parser.parse_args()

files = arguments.data / "raw/ml-100k/ml-100k"
made = split(files.with_suffix(".inter"), "random", graph=files.with_suffix(".kg"))
holdout = Holdout.of(made)
# Without the last fit on all rows, both learn from the same rows and validate on the same ones.
[ours] = evaluate_on(holdout, Entrant("kgat", {"refit": False})).results
print(f"whyrec: NDCG@20 {100 * ours.metrics['ndcg@20']:.2f} at epoch {ours.model_notes['epochs']}")

if arguments.recbole:
    train = holdout.train
    rows = train.corpus.reviews[train.entry_rows]
    held = validation_entries(train, KgatSettings(**ours.settings), seed=0)
    parts = {"train": rows.filter(~held), "valid": rows.filter(held), "test": made.test}
    settings = {"epochs": arguments.recbole_epochs, "stopping_step": 10}
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "set").mkdir()
        for suffix in (".kg", ".link"):
            shutil.copy(files.with_suffix(suffix), Path(folder) / "set" / f"set{suffix}")
        found = sagcn_recbole.run(arguments.recbole, folder, parts, "KGAT", settings)
    curve = found["validation_and_test"]
    best = max(range(len(curve)), key=lambda epoch: curve[epoch][0])
    print(f"RecBole: NDCG@20 {100 * curve[best][1]:.2f} at epoch {best + 1} of {len(curve)}")
