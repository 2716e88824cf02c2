"""The teacher labels the pool for the student: ``python -m training.label DATA WORK``."""

import sys
from pathlib import Path

import numpy as np
import torch

from training import pool
from training.fitting import HEADS, batches_by_length, probabilities
from training.student import POSITIONS
from training.teacher import Teacher, encode, gold_targets, training_sentences
from whyrec.text.tokens import tokenize

# The labelled sentences are nearest to people's own judgement, so the student sees them more.
LABELLED_REPEATS = 2


@torch.no_grad()
def teacher_labels(teacher: Teacher, texts: list[str]) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The teacher's probabilities for its own tokens, and those tokens' offsets."""
    ids, offsets = encode(texts)
    labels = [np.empty(0)] * len(texts)
    batches = batches_by_length([len(row) for row in ids], 2048, np.random.default_rng(0))
    for done, rows in enumerate(batches):
        found = probabilities(teacher(torch.from_numpy(np.stack([ids[i] for i in rows])))).numpy()
        for row, label in zip(rows, found, strict=True):
            labels[row] = label
        if done % 100 == 0:
            print(f"{done}/{len(batches)}")
    return labels, offsets


def realign(labels: np.ndarray, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Give each of the student's tokens the label of the teacher's token where it starts."""
    ends = source[1:-1, 1]
    return labels[1:-1][np.minimum(np.searchsorted(ends, target[:, 0], "right"), len(ends) - 1)]


def main(data: Path, work: Path) -> None:
    teacher = Teacher()
    teacher.load_state_dict(torch.load(work / "teacher.pt"))
    teacher.eval().bfloat16()
    gold = training_sentences(data)
    texts = [s.text for s in gold] + pool.corpus_sentences(data) + pool.synthetic_sentences()
    labels, offsets = teacher_labels(teacher, texts)
    tokens = tokenize(texts)
    cuts = np.cumsum(tokens.lengths)[:-1]
    rows = []
    for i, (ids, places) in enumerate(
        zip(np.split(tokens.ids, cuts), np.split(tokens.offsets, cuts), strict=True)
    ):
        if not 0 < len(ids) <= POSITIONS - 2:
            continue
        label = labels[i]
        if i < len(gold):
            known = gold_targets(gold[i], offsets[i])
            for head in HEADS:
                mixed = label[:, head] + 0.3 * known[:, head]
                label[:, head] = mixed / mixed.sum(1, keepdims=True)
        repeats = LABELLED_REPEATS if i < len(gold) else 1
        rows += [(ids, realign(label, offsets[i], places))] * repeats
    ids, targets = zip(*rows, strict=True)
    np.savez(
        work / "labels.npz",
        ids=np.concatenate(ids),
        targets=np.concatenate(targets),
        lengths=[*map(len, ids)],
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
