"""Quantise a trained tagger into the package, and calibrate its confidence.

``python -m training.ship english|multilingual DATA WORK``
"""

import json
import random
import sys
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from training import english, labelled, multilingual
from training.examples import Example
from training.export import export
from training.fitting import batches
from training.labelled import Sentence
from training.synthetic import retyped
from whyrec.text import tagger
from whyrec.text.decoding import decode
from whyrec.text.tokens import ASSETS, tokenizer

RANGE_BATCHES = 16


def development_sentences(name: str, data: Path) -> list[Sentence]:
    if name == "multilingual":
        # Many opinions in the food set are unmarked, and the phone set is mostly answers.
        return [
            sentence
            for language in multilingual.LANGUAGES
            for domain in ("laptop", "restaurant")
            for sentence in labelled.read_mabsa(data, domain, language, "dev")
        ]
    domains = [domain for domain in labelled.DMASTE_DOMAINS if domain != english.HELD_OUT]
    reviews = [review for domain in domains for review in labelled.read_dmaste(data, domain, "dev")]
    sentences = [sentence for review in reviews for sentence in labelled.split_review(review)]
    sentences += [
        s for domain in labelled.MEMD_DOMAINS for s in labelled.read_memd(data, domain, "dev")
    ]
    return sentences + labelled.read_oats(data, "dev")


def calibrate(name: str, sentences: list[Sentence]) -> list[list[float]]:
    """Weights that make confidence the chance that people gave the same verdict."""
    words = tagger.read([sentence.text for sentence in sentences], name)
    found = decode(words)
    places = words.sentence[found.first], words.starts[found.first], words.ends[found.last]
    agreed = np.array(
        [
            labelled.agrees(sentences[number], side, (start, end) if is_term else None)
            for number, start, end, side, is_term in zip(
                *places, found.sentiment, found.is_term, strict=True
            )
        ]
    )
    is_verdict = (found.sentiment != 0) & (found.relevance >= tagger.LEAST_RELEVANCE)
    kinds = [is_verdict & (found.is_term == is_term) for is_term in (False, True)]
    evidence = tagger.evidence(found)
    fits = [
        LogisticRegression(C=10, fit_intercept=False).fit(evidence[k], agreed[k]) for k in kinds
    ]
    return [fit.coef_[0].round(4).tolist() for fit in fits]


def main(name: str, data: Path, work: Path) -> None:
    sentences, rng = development_sentences(name, data), random.Random(0)
    sample = (retyped(Example.unlabelled(s.text), rng) for s in rng.sample(sentences, 2000))
    encoder = torch.load(work / f"{name}.pt", weights_only=False).eval()
    export(
        encoder, [*islice(batches(sample, tokenizer(name)), RANGE_BATCHES)], ASSETS / f"{name}.onnx"
    )
    path = ASSETS / "calibration.json"
    weights = json.loads(path.read_text("utf-8")) if path.exists() else {}
    path.write_text(json.dumps(weights | {name: calibrate(name, sentences)}) + "\n", "utf-8")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
