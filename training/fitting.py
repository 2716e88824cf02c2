"""The optimisation loop and the label layout that the teacher and the student share."""

import time
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

# One row of outputs for each token: three softmaxes side by side.
TERM, OPINION, POLARITY = slice(0, 3), slice(3, 5), slice(5, 8)
HEADS = (TERM, OPINION, POLARITY)
OUTPUTS = 8


def probabilities(logits: Tensor) -> Tensor:
    return torch.cat([logits[..., head].float().softmax(-1) for head in HEADS], -1)


def tagging_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy against targets that are already scaled by each label's weight."""
    log_p = torch.cat([logits[..., head].float().log_softmax(-1) for head in HEADS], -1)
    return -(targets * log_p).sum() / (targets.shape[0] * targets.shape[1])


def batches_by_length(
    lengths: Sequence[int], tokens: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Shuffled batches of sentences of one length, so that nothing is padded."""
    sizes, batches = np.asarray(lengths), []
    for length in np.unique(sizes):
        rows = rng.permutation(np.flatnonzero(sizes == length))
        batches += np.array_split(rows, len(rows) * length // tokens + 1)
    return [batches[i] for i in rng.permutation(len(batches)) if len(batches[i])]


def train(
    model: nn.Module,
    ids: list[np.ndarray],
    targets: list[np.ndarray],
    *,
    epochs: int,
    rate: float,
    tokens: int,
    after_epoch: Callable[[], None] = lambda: None,
) -> None:
    rng = np.random.default_rng(0)
    plan = [batches_by_length([len(row) for row in ids], tokens, rng) for _ in range(epochs)]
    steps = sum(map(len, plan))
    parameters = [p for p in model.parameters() if p.requires_grad]
    optimiser = torch.optim.AdamW(parameters, lr=rate, weight_decay=0.01, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (0.06 * steps), (steps - step) / (0.94 * steps))
    )
    started, recent = time.monotonic(), []
    for batches in plan:
        model.train()
        for rows in batches:
            batch = torch.from_numpy(np.stack([ids[i] for i in rows])).long()
            with torch.autocast("cpu", torch.bfloat16):
                logits = model(batch)
            loss = tagging_loss(logits, torch.from_numpy(np.stack([targets[i] for i in rows])))
            # A rare length makes a small batch, which should not count as much as a full one.
            (loss * batch.numel() / tokens).backward()
            nn.utils.clip_grad_norm_(parameters, 1.0, foreach=True)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            recent.append(loss.item())
            if schedule.last_epoch % 100 == 0:
                seconds = time.monotonic() - started
                print(f"{len(recent)}/{steps} loss {np.mean(recent[-100:]):.4f} {seconds:.0f}s")
        model.eval()
        after_epoch()
