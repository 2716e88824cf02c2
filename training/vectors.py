"""Fit static word-piece vectors for the six languages: ``python -m training.vectors DATA WORK``.

Their sum imitates all-MiniLM-L6-v2's vector of an English text. A text in another language is given
the vector of its English original, or of the English words nearest to it in a multilingual model.
"""

import json
import re
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional
from transformers import AutoModel

from training import labelled, multilingual, pool
from training.encoder import ENGLISH_BASE, MULTILINGUAL_BASE
from whyrec.text.glossary import english_cues, english_terms
from whyrec.text.tokens import ASSETS, tokenizer

DIMENSIONS = 192
ENGLISH_WORDS, FOREIGN_WORDS, PAIRS = 12_000, 26_000, 6_000
# A word that the other languages use this many times more than English does is theirs.
HOMOGRAPH_ODDS = 40
NEIGHBOURS, TEMPERATURE = 8, 0.03


@torch.no_grad()
def sentence_vectors(base: str, texts: list[str], kept_in: Path) -> Tensor:
    """Mean-pooled vectors. They are slow to make, so they are kept for the next run."""
    known = torch.load(kept_in) if kept_in.exists() else {}
    if new := [text for text in dict.fromkeys(texts) if text not in known]:
        model, splitter = AutoModel.from_pretrained(base).eval(), Tokenizer.from_pretrained(base)
        splitter.no_padding()
        ids = [encoding.ids for encoding in splitter.encode_batch(new)]
        lengths = np.array([*map(len, ids)])
        for length in np.unique(lengths):
            same = np.flatnonzero(lengths == length)
            for rows in np.array_split(same, len(same) * length // 1024 + 1):
                states = model(torch.tensor([ids[i] for i in rows])).last_hidden_state
                known |= dict(zip([new[i] for i in rows], states.mean(1), strict=True))
        torch.save(known, kept_in)
    return functional.normalize(torch.stack([known[text] for text in texts]))


def words_in(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]{2,}", text.lower())


def translated_pairs(data: Path) -> list[tuple[str, str]]:
    """Sentences, terms and cues in the other languages, each with its English."""
    pairs = []
    for language in multilingual.LANGUAGES:
        for domain in labelled.MABSA_DOMAINS:
            for original, sentence in labelled.read_mabsa_pairs(data, domain, language):
                if labelled.usable(data, original.text) and len(original.text) < 140:
                    pairs.append((sentence.text, original.text))
                    if len(sentence.terms) == len(original.terms or []) == 1:
                        both = sentence, original
                        pairs.append(tuple(s.text[s.terms[0].start : s.terms[0].end] for s in both))
        pairs += 3 * [*english_terms(language).items(), *english_cues(language).items()]
    lines = Path(__file__).with_name("shop_words.txt").read_text("utf-8").splitlines()
    for english, *columns in (line.split(" | ") for line in lines if not line.startswith("#")):
        pairs += 3 * [(word, english) for column in columns for word in column.split(", ")]
    return pairs


def foreign_words(pairs: list[tuple[str, str]], english: set[str]) -> list[str]:
    """The translations' frequent words, and then the multilingual vocabulary's."""
    counts = Counter(word for text, _ in pairs for word in words_in(text))
    pieces = json.loads(tokenizer("multilingual").to_str())["model"]["vocab"]
    whole = [p[1:].lower() for p, _ in sorted(pieces, key=lambda p: -p[1]) if p.startswith("▁")]
    ranked = [word for word, count in counts.most_common() if count > 1]
    ranked += [word for word in whole if len(word) > 3 and word.isalpha()]
    spelling = tokenizer("english").normalizer.normalize_str
    distinct = {}
    for word in ranked:
        distinct.setdefault(spelling(word), word)
    return [word for plain, word in distinct.items() if plain not in english][:FOREIGN_WORDS]


def widened_tokenizer(words: list[str]) -> Tokenizer:
    """The English vocabulary, less its other scripts, with whole words of the other languages."""
    stored, spelling = json.loads(tokenizer("english").to_str()), tokenizer("english").normalizer
    pieces = [p for p in stored["model"]["vocab"] if p.isascii() and not p.startswith("[unused")]
    pieces = dict.fromkeys([*pieces, "##ß", *map(spelling.normalize_str, words)])
    stored["model"]["vocab"] = {piece: number for number, piece in enumerate(pieces)}
    return Tokenizer.from_str(json.dumps(stored | {"added_tokens": [], "post_processor": None}))


def through_neighbours(foreign: Tensor, english: Tensor, english_targets: Tensor) -> Tensor:
    """Each foreign word's target: a blend of those of the English words nearest to it."""
    foreign, english = (functional.normalize(x - x.mean(0)) for x in (foreign, english))
    blends = []
    for block in foreign.split(2000):
        similarity, nearest = (block @ english.T).topk(NEIGHBOURS)
        weights = (similarity / TEMPERATURE).softmax(1)
        blends.append((weights[..., None] * english_targets[nearest]).sum(1))
    return functional.normalize(torch.cat(blends))


def fit_table(start: Tensor, ids: list[list[int]], targets: Tensor, fixed: np.ndarray) -> Tensor:
    """Move the rows that are not `fixed`, until each list of `ids` sums to its target."""
    table = start.clone().requires_grad_()
    optimiser = torch.optim.Adam([table], lr=5e-3, fused=True)
    for _ in range(6):
        for rows in torch.randperm(len(ids)).split(4000):
            bags = [ids[i] for i in rows.tolist()]
            starts = torch.tensor(np.cumsum([0, *map(len, bags)])[:-1])
            flat = torch.tensor([number for bag in bags for number in bag])
            sums = functional.embedding_bag(flat, table, starts, mode="sum")
            loss = 1 - functional.cosine_similarity(sums, targets[rows]).mean()
            optimiser.zero_grad()
            loss.backward()
            table.grad[fixed] = 0
            optimiser.step()
        print(f"mean cosine to the targets, on training texts: {1 - loss.item():.3f}")
    return table.detach()


def main(data: Path, work: Path) -> None:
    torch.manual_seed(0)
    pairs = translated_pairs(data)
    sentences = pool.corpus_sentences(data, 25_000) + [original for _, original in pairs[::5]]
    rows = [words_in(sentence) for sentence in sentences]
    counts = Counter(word for row in rows for word in row if word.isascii())
    frequent = [word for word, _ in counts.most_common(ENGLISH_WORDS)]
    common = set(frequent[:60])
    phrases = Counter(" ".join(p) for row in rows for p in pairwise(row) if common.isdisjoint(p))
    # A word such as "preis" may be in the English vocabulary, but is no word of English reviews.
    foreign = foreign_words(pairs, {word for word in frequent if counts[word] > 3})
    splitter = widened_tokenizer(foreign)
    pieces = [splitter.id_to_token(number) for number in range(splitter.get_vocab_size())]
    foreign_ids = [splitter.encode(word).ids[0] for word in foreign]
    own_ids = sorted(set(range(len(pieces))) - set(foreign_ids))

    texts = frequent + [phrase for phrase, _ in phrases.most_common(PAIRS)]
    texts += [sentence for sentence in sentences[:50_000] if len(sentence) < 140][::7]
    asked = [*texts, *(pieces[n].removeprefix("##") for n in own_ids), *(e for _, e in pairs)]
    targets = sentence_vectors(ENGLISH_BASE, asked, work / "english-vectors.pt")
    # All single words share one direction, which would make every pair of them look alike.
    shared = functional.normalize(targets[: len(frequent)].mean(0), dim=0)
    targets -= (targets @ shared)[:, None] * shared
    axes = torch.linalg.eigh(targets[: len(texts)].T @ targets[: len(texts)]).eigenvectors
    targets = functional.normalize(targets @ axes[:, -DIMENSIONS:])
    of_texts, of_pieces, of_pairs = targets.split([len(texts), len(own_ids), len(pairs)])
    pivots = frequent[: ENGLISH_WORDS * 2 // 3]
    meanings = sentence_vectors(MULTILINGUAL_BASE, foreign + pivots, work / "foreign-vectors.pt")
    of_foreign = through_neighbours(*meanings.split([len(foreign), len(pivots)]), of_texts)

    start = torch.zeros(len(pieces), DIMENSIONS)
    start[own_ids], start[foreign_ids] = of_pieces, of_foreign
    # A frequent piece starts with a short vector, so that "the" does not outweigh a noun.
    translations = [text for text, _ in pairs]
    in_english, in_others = _shares(splitter, sentences), _shares(splitter, translations)
    start *= torch.tensor(1e-3 / (1e-3 + np.maximum(in_english, 4 * in_others))).float()[:, None]
    ids = [[number] for number in own_ids] + [e.ids for e in splitter.encode_batch(texts)]
    is_foreign = np.isin(np.arange(len(pieces)), foreign_ids)
    table = fit_table(start, ids, torch.cat([of_pieces, of_texts]), fixed=is_foreign)
    # English words then stay as they are, or "pain" would come to mean bread.
    is_english = (in_english * HOMOGRAPH_ODDS >= in_others) & ~is_foreign
    ids = [[number] for number in foreign_ids] + [
        e.ids for e in splitter.encode_batch(translations)
    ]
    table = fit_table(table, ids, torch.cat([of_foreign, of_pairs]), fixed=is_english)
    table[splitter.token_to_id("[UNK]")] *= 0.01

    # Six bits are as good as eight here, and pack smaller.
    scale = table.abs().amax(1, keepdim=True).clamp(min=1e-9) / 31
    packed = (table / scale).round().to(torch.int8)
    save_file({"vectors": packed.numpy(), "scale": scale.numpy()}, ASSETS / "vectors.safetensors")
    splitter.save(str(ASSETS / "vectors.json"), pretty=False)


def _shares(splitter: Tokenizer, texts: list[str]) -> np.ndarray:
    ids = [number for encoding in splitter.encode_batch(texts) for number in encoding.ids]
    return np.bincount(ids, minlength=splitter.get_vocab_size()) / len(ids)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
