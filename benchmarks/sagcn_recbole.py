"""Train one of RecBole's models. It runs in RecBole's own environment, for the other benchmarks.

python -m venv recbole && recbole/bin/pip install torch==2.13.0
recbole/bin/pip install recbole torch==2.13.0 "numpy<2" "scipy<1.13" "pandas<2.2"
recbole/bin/pip install --no-deps dgl==1.1.3    # for KGAT
"""

import json
import subprocess
import sys
import time
from pathlib import Path


def run(python, folder, parts, model, settings):
    """From whyrec's environment. `parts` has the train, valid and test tables of user and item."""
    (Path(folder) / "set").mkdir(exist_ok=True)
    for name, rows in parts.items():
        rows = rows.select(**{"user_id:token": "user", "item_id:token": "item"})
        rows.write_csv(Path(folder) / "set" / f"set.{name}.inter", separator="\t")
    command = [Path(python).absolute(), Path(__file__).resolve(), model, json.dumps(settings)]
    printed = subprocess.check_output(command, cwd=folder, text=True)
    return json.loads(printed.splitlines()[-1])


def restore_old_dgl_names():
    """RecBole's KGAT makes two calls that DGL 1.1 has renamed."""
    import dgl

    subgraph = dgl.edge_subgraph
    dgl.edge_subgraph = lambda graph, edges, preserve_nodes: subgraph(
        graph, edges, relabel_nodes=not preserve_nodes
    )
    dgl.DGLGraph.adjacency_matrix = dgl.DGLGraph.adj_external


def main(name, settings):
    if name == "KGAT":
        restore_old_dgl_names()
    del sys.argv[1:]  # RecBole would read them as its own
    from recbole.config import Config
    from recbole.data import create_dataset, data_preparation
    from recbole.utils import get_model, get_trainer, init_seed

    shared = {
        "data_path": ".",
        "benchmark_filename": ["train", "valid", "test"],
        "use_gpu": False,
        "show_progress": False,
        "metrics": ["NDCG"],
        "topk": [20],
        "valid_metric": "NDCG@20",
        "eval_batch_size": 2_000_000,
    }
    config = Config(model=name, dataset="set", config_dict=shared | settings)
    init_seed(config["seed"], config["reproducibility"])
    train, valid, test = data_preparation(config, create_dataset(config))
    model = get_model(name)(config, train._dataset)
    trainer = get_trainer(config["MODEL_TYPE"], name)(config, model)
    seconds, scores = [], []
    for epoch in range(config["epochs"]):
        started = time.perf_counter()
        trainer._train_epoch(train, epoch)
        seconds.append(time.perf_counter() - started)
        if config["stopping_step"]:
            scores.append(
                [trainer.evaluate(p, load_best_model=False)["ndcg@20"] for p in (valid, test)]
            )
            if (
                epoch - scores.index(max(scores, key=lambda pair: pair[0]))
                >= config["stopping_step"]
            ):
                break
    print(json.dumps({"seconds": seconds, "validation_and_test": scores}))


if __name__ == "__main__":
    main(sys.argv[1], json.loads(sys.argv[2]))
