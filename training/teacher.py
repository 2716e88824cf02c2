"""Fine-tune roberta-base on the labelled sentences: ``python -m training.teacher DATA WORK``."""

import sys
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from training import labelled
from training.fitting import OPINION, OUTPUTS, POLARITY, TERM, train

BASE = "FacebookAI/roberta-base"
# Hotel is left out of both teacher and student, to show how they do in a domain they never saw.
DOMAINS = ("Books", "Clothing", "Laptop", "Restaurant")
FROZEN_LAYERS = 3
LONGEST = 80


class Teacher(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = AutoModel.from_pretrained(BASE, add_pooling_layer=False)
        self.head = nn.Linear(self.encoder.config.hidden_size, OUTPUTS)
        self.encoder.embeddings.requires_grad_(False)
        self.encoder.encoder.layer[:FROZEN_LAYERS].requires_grad_(False)
        for module in self.modules():
            if isinstance(module, nn.Dropout):
                module.p = 0.0  # two epochs do not overfit, and dropout is slow on a CPU

    def forward(self, ids: Tensor) -> Tensor:
        return self.head(self.encoder(ids).last_hidden_state)


def encode(texts: list[str]) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Token ids and character offsets. Text is lower-cased, since the student cannot see case."""
    tokenizer = AutoTokenizer.from_pretrained(BASE, add_prefix_space=True)
    encoded = tokenizer([text.lower() for text in texts], return_offsets_mapping=True)
    return [*map(np.array, encoded["input_ids"])], [*map(np.array, encoded["offset_mapping"])]


def gold_targets(sentence: labelled.Sentence, offsets: np.ndarray) -> np.ndarray:
    """Weighted one-hot targets for each token. A row of zeros means that nothing is known."""
    targets = np.zeros((len(offsets), OUTPUTS), np.float32)
    term, opinion, polarity = targets[:, TERM], targets[:, OPINION], targets[:, POLARITY]

    def inside(span: labelled.Span) -> np.ndarray:
        return np.flatnonzero((offsets[:, 1] > span.start) & (offsets[:, 0] < span.end))

    def set_polarity(tokens: np.ndarray, span: labelled.Span, weight: float) -> None:
        polarity[tokens] = 0
        polarity[tokens, span.sentiment + 1] = weight * span.weight / max(len(tokens), 1) ** 0.5

    is_mams = sentence.terms is not None and sentence.opinions is None
    moods = {sentiment for _, sentiment in sentence.verdicts} or {0}
    if not is_mams and len(moods) == 1:
        # Every token learns the sentence's one verdict, so implied aspects can read it anywhere.
        polarity[:, moods.pop() + 1] = 0.1
    if sentence.opinions is not None:
        opinion[:, 0] = 0.5
        for span in sentence.opinions:
            opinion[inside(span)] = 0, 0.5
            set_polarity(inside(span), span, 1.0)
    if sentence.terms is not None:
        # MEMD leaves features unmarked where they carry no opinion, so its "outside" counts less.
        term[:, 0] = 1.0 if is_mams else 0.4
        for span in sentence.terms:
            tokens = inside(span)
            term[tokens] = 0, 0, 1
            term[tokens[:1]] = 0, 1, 0
            # MAMS is built from sentences of mixed opinion, and so has too many neutral terms.
            set_polarity(tokens, span, 1.2 if is_mams and span.sentiment == 0 else 2.0)
    return targets


def training_sentences(data: Path) -> list[labelled.Sentence]:
    sentences = labelled.read_mams(data, "train")
    sentences += labelled.read_oats(data, "train")[: labelled.OATS_LABELLED]
    for domain in DOMAINS:
        sentences += labelled.to_feature_convention(labelled.read_memd(data, domain, "Train"))
    return sentences


def main(data: Path, work: Path) -> None:
    torch.manual_seed(0)
    sentences = training_sentences(data)
    ids, offsets = encode([sentence.text for sentence in sentences])
    kept = [i for i, row in enumerate(ids) if len(row) <= LONGEST]
    targets = [gold_targets(sentences[i], offsets[i]) for i in kept]
    teacher = Teacher()
    train(teacher, [ids[i] for i in kept], targets, epochs=2, rate=7e-5, tokens=768)
    work.mkdir(parents=True, exist_ok=True)
    torch.save(teacher.state_dict(), work / "teacher.pt")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
