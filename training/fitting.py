"""Batches and the optimisation loop."""

import time
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from training.encoder import POSITIONS, Encoder
from training.examples import Example
from whyrec.text.outputs import HEADS, OUTPUTS, WINDOW

ROWS = 10
# Token ids, whether each starts with a capital, its place in its sentence, and its targets.
Batch = tuple[Tensor, Tensor, Tensor, Tensor]


def tagging_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy against targets that are already scaled by each label's weight."""
    log_p = torch.cat([logits[..., head].log_softmax(-1) for head in HEADS], -1)
    return -(targets * log_p).sum(-1).mean()


def _encode(example: Example, tokenizer: Tokenizer) -> tuple[np.ndarray, ...]:
    text, encoding = example.text, tokenizer.encode(example.text, add_special_tokens=False)
    first, last = tokenizer.encode("").ids
    # A SentencePiece token's offsets may begin at the space before it.
    starts = [
        min(a + text[a : a + 1].isspace(), len(text) - 1) for a, _ in encoding.offsets[:WINDOW]
    ]
    targets = np.zeros((len(starts) + 2, OUTPUTS), np.float32)
    targets[1:-1] = example.targets[starts]
    # A word counts about the same however many pieces it has.
    targets[1:-1][[n > 0 and text[n - 1 : n + 1].isalpha() for n in starts]] *= 0.3
    ids = np.array([first, *encoding.ids[:WINDOW], last])
    capitals = np.array([0, *(text[n].isupper() for n in starts), 0], np.float32)
    return ids, capitals, np.arange(len(ids)), targets


def batches(examples: Iterator[Example], tokenizer: Tokenizer) -> Iterator[Batch]:
    """Sentences packed into rows, the longest first, so that little is padding."""
    rng = np.random.default_rng(0)
    while chunk := [_encode(e, tokenizer) for e in islice(examples, 2000) if e.text.strip()]:
        rows, room = [], np.full(len(chunk), POSITIONS)
        for encoded in sorted(chunk, key=lambda encoded: -len(encoded[0])):
            row = int(np.argmax(room >= len(encoded[0])))
            room[row] -= len(encoded[0])
            if row == len(rows):
                rows.append([])
            rows[row].append(encoded)
        packed = [
            torch.from_numpy(np.stack([_padded([e[part] for e in row]) for row in rows]))
            for part in range(4)
        ]
        for chosen in rng.permutation(len(rows))[: len(rows) // ROWS * ROWS].reshape(-1, ROWS):
            yield tuple(part[chosen] for part in packed)


def _padded(parts: list[np.ndarray]) -> np.ndarray:
    row = np.concatenate(parts)
    return np.concatenate([row, np.zeros((POSITIONS - len(row), *row.shape[1:]), row.dtype)])


def train(
    encoder: Encoder,
    stream: Iterator[Batch],
    steps: int,
    rates: tuple[float, float],
    checkpoint: Callable[[], None],
) -> None:
    """The learning rate warms up, and then falls in a straight line between the two `rates`."""
    parameters = list(encoder.parameters())
    optimiser = torch.optim.AdamW(parameters, 1.0, (0.9, 0.98), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min(1, (step + 1) / 40) * np.interp(step, (0, steps), rates).item()
    )
    encoder.train()
    losses = []
    for step, (*given, targets) in enumerate(islice(stream, steps), 1):
        loss = tagging_loss(encoder(*given), targets)
        loss.backward()
        nn.utils.clip_grad_norm_(parameters, 1.0, foreach=True)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        losses.append(loss.item())
        if step % 100 == 0 or step == steps:
            seconds = time.process_time()
            print(f"{step}/{steps} loss {np.mean(losses[-100:]):.4f}, {seconds:.0f} s", flush=True)
            checkpoint()
    encoder.eval()
