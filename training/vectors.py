"""Fit static word-piece vectors whose sum imitates MiniLM: ``python -m training.vectors DATA``."""

import re
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save_file
from torch import Tensor
from torch.nn import functional
from transformers import AutoModel

from training.fitting import batches_by_length
from training.pool import corpus_sentences
from training.student import BASE
from whyrec.text.tokens import ASSETS, tokenize, tokenizer, vocabulary

DIMENSIONS = 192


@torch.no_grad()
def minilm_vectors(ids: list[np.ndarray]) -> Tensor:
    model = AutoModel.from_pretrained(BASE).eval().bfloat16()
    first, last = map(tokenizer().token_to_id, ("[CLS]", "[SEP]"))
    vectors = torch.empty(len(ids), model.config.hidden_size)
    for rows in batches_by_length([*map(len, ids)], 1024, np.random.default_rng(0)):
        batch = torch.from_numpy(np.stack([np.r_[first, ids[i], last] for i in rows]))
        vectors[rows] = model(batch).last_hidden_state.float().mean(1)
    return functional.normalize(vectors)


def training_texts(data: Path) -> list[str]:
    """Words, pairs of words and sentences: the three things that whyrec takes vectors of."""
    sentences = corpus_sentences(data)
    words = [re.findall(r"[a-z]{3,}", sentence.lower()) for sentence in sentences]
    singles = Counter(word for row in words for word in row)
    common = {word for word, _ in singles.most_common(60)}
    pairs = Counter(" ".join(p) for row in words for p in pairwise(row) if common.isdisjoint(p))
    frequent = singles.most_common(20_000) + pairs.most_common(15_000)
    return [text for text, _ in frequent] + sentences[::5]


def main(data: Path) -> None:
    torch.manual_seed(0)
    size = len(vocabulary())
    tokens = tokenize(training_texts(data))
    pieces = [np.array([i]) for i in range(size)]
    ids = pieces + np.split(tokens.ids, np.cumsum(tokens.lengths)[:-1])
    targets = minilm_vectors(ids)
    # All single words share one direction, which would make every pair of them look alike.
    shared = functional.normalize(targets[size : size + 20_000].mean(0), dim=0)
    targets -= (targets @ shared)[:, None] * shared
    axes = torch.linalg.eigh(targets[size:].T @ targets[size:]).eigenvectors[:, -DIMENSIONS:]
    targets = functional.normalize(targets @ axes)
    shares = np.bincount(tokens.ids, minlength=size) / len(tokens.ids)
    # A frequent piece starts with a short vector, so that "the" does not outweigh a noun.
    rarity = torch.tensor(1e-3 / (1e-3 + shares))[:, None].float()
    table = (targets[:size] * rarity).requires_grad_()
    optimiser = torch.optim.Adam([table], lr=3e-3, fused=True)
    for _ in range(8):
        for rows in torch.randperm(len(ids)).split(2048):
            bags = [ids[i] for i in rows.tolist()]
            starts = torch.tensor(np.cumsum([0, *map(len, bags)])[:-1])
            sums = functional.embedding_bag(
                torch.from_numpy(np.concatenate(bags)), table, starts, mode="sum"
            )
            loss = 1 - functional.cosine_similarity(sums, targets[rows]).mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        print(f"mean cosine to MiniLM, on training texts: {1 - loss.item():.3f}")
    scale = table.detach().abs().amax(1, keepdim=True) / 127
    packed = (table.detach() / scale).round().to(torch.int8)
    save_file({"vectors": packed.numpy(), "scale": scale.numpy()}, ASSETS / "vectors.safetensors")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
