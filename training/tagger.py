"""Train one of the two taggers: ``python -m training.tagger english|multilingual DATA WORK``.

Each stage leaves its encoder in WORK, and a stage that is already there is not run again.
"""

import random
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import torch
from tokenizers import Tokenizer

from training import english, multilingual
from training.encoder import ENGLISH_BASE, MULTILINGUAL_BASE, Encoder
from training.examples import Example
from training.fitting import batches, train
from training.narrowing import narrow
from training.synthetic import retyped
from whyrec.text.tokens import tokenizer as shipped_tokenizer


@dataclass(frozen=True)
class Stage:
    heads: int
    units: int
    steps: int
    rates: tuple[float, float]


STAGES = {
    "english": [
        Stage(12, 1536, 500, (2.5e-4, 2.5e-4)),
        Stage(10, 896, 500, (2.5e-4, 2.5e-4)),
        Stage(8, 512, 3000, (3e-4, 2e-4)),
        Stage(8, 512, 900, (2e-4, 1.4e-4)),
        Stage(8, 512, 2100, (1.5e-4, 0)),
        Stage(8, 512, 700, (7e-5, 0)),
    ],
    "multilingual": [
        Stage(12, 1536, 200, (2e-4, 2e-4)),
        Stage(9, 704, 2200, (2.2e-4, 0)),
        Stage(9, 704, 600, (9e-5, 0)),
    ],
}
NARROWING_BATCHES = 24


def mixture(sources: list[english.Source], rng: random.Random) -> Iterator[Example]:
    draws, shares = zip(*sources, strict=True)
    while True:
        yield retyped(rng.choices(draws, shares)[0](), rng)


def untrained(name: str, data: Path, tokenizer: Tokenizer) -> Encoder:
    size = tokenizer.get_vocab_size()
    if name == "english":
        return Encoder(ENGLISH_BASE, 5, torch.arange(size), english.priors(data, tokenizer))
    base = Tokenizer.from_pretrained(MULTILINGUAL_BASE)
    pieces = [base.token_to_id(tokenizer.id_to_token(n)) for n in range(size)]
    return Encoder(MULTILINGUAL_BASE, 6, torch.tensor(pieces), torch.zeros(size, 0))


def main(name: str, data: Path, work: Path) -> None:
    torch.manual_seed(0)
    work.mkdir(parents=True, exist_ok=True)
    paths = [work / f"{name}-{number}.pt" for number in range(len(STAGES[name]))]
    done = sum(path.exists() for path in paths)
    rng = random.Random(done)
    tokenizer = shipped_tokenizer(name)
    sources = (english if name == "english" else multilingual).sources(data, rng)
    stream = batches(mixture(sources, rng), tokenizer)
    encoder = (
        torch.load(paths[done - 1], weights_only=False)
        if done
        else untrained(name, data, tokenizer)
    )
    for stage, path in zip(STAGES[name][done:], paths[done:], strict=True):
        if stage.units < len(encoder.layers[0].widen.bias):
            narrow(encoder, islice(stream, NARROWING_BATCHES), stage.heads, stage.units)
        latest = work / f"{name}.pt"
        train(encoder, stream, stage.steps, stage.rates, partial(torch.save, encoder, latest))
        torch.save(encoder, path)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
