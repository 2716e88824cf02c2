"""Train, narrow and export the student: ``python -m training.distil WORK``."""

import sys
from pathlib import Path

import numpy as np
import torch

from training.export import export
from training.fitting import OPINION, POLARITY, TERM, batches_by_length, tagging_loss, train
from training.student import HEAD_WIDTH, Student
from whyrec.text.tokens import ASSETS, tokenizer, vocabulary

LAYERS, HEADS_KEPT, UNITS_KEPT = 4, 8, 640


def read_labels(work: Path) -> tuple[list[np.ndarray], list[np.ndarray]]:
    stored = np.load(work / "labels.npz")
    ids, targets = stored["ids"], stored["targets"]
    # Polarity matters most on terms and opinions. Only a word's first piece is ever read.
    marked = (1 - targets[:, TERM][:, :1]) + 0.5 * targets[:, OPINION][:, 1:]
    targets[:, POLARITY] *= 0.3 + 2.5 * marked
    targets[:, OPINION] *= 0.4
    targets[:, TERM] *= 1.5
    targets[np.array([piece.startswith("##") for piece in vocabulary()])[ids]] = 0
    first, last = map(tokenizer().token_to_id, ("[CLS]", "[SEP]"))
    cuts = np.cumsum(stored["lengths"])[:-1]
    return (
        [np.r_[first, row, last] for row in np.split(ids, cuts)],
        [np.pad(row, ((1, 1), (0, 0))) for row in np.split(targets, cuts)],
    )


def sample_batches(
    ids: list[np.ndarray], targets: list[np.ndarray], count: int
) -> list[list[torch.Tensor]]:
    batches = batches_by_length([*map(len, ids)], 512, np.random.default_rng(1))[:count]
    return [
        [torch.from_numpy(np.stack([x[i] for i in rows])) for x in (ids, targets)]
        for rows in batches
    ]


def narrow(student: Student, batches: list[list[torch.Tensor]]) -> None:
    """Keep the heads and units whose removal would, to first order, change the loss most."""
    importance = {m: 0 for layer in student.layers for m in (layer.merge, layer.narrow)}
    for ids, targets in batches:
        student.zero_grad()
        tagging_loss(student(ids), targets).backward()
        for layer in student.layers:
            for module, width in ((layer.merge, HEAD_WIDTH), (layer.narrow, 1)):
                effect = (module.weight.grad * module.weight.detach()).sum(0)
                importance[module] += effect.view(-1, width).sum(1).abs()
    student.zero_grad()
    for layer in student.layers:
        layer.keep(
            importance[layer.merge].topk(HEADS_KEPT).indices,
            importance[layer.narrow].topk(UNITS_KEPT).indices,
        )


def main(work: Path) -> None:
    torch.manual_seed(0)
    ids, targets = read_labels(work)
    samples = sample_batches(ids, targets, 100)
    student = Student(LAYERS)
    train(student, ids[::3], targets[::3], epochs=1, rate=3e-4, tokens=1024)
    narrow(student, samples)
    train(student, ids, targets, epochs=3, rate=4e-4, tokens=1536)
    torch.save(student.state_dict(), work / "student.pt")
    export(student, [batch for batch, _ in samples[:30]], ASSETS / "tagger.onnx")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
