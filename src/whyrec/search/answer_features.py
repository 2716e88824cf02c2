"""What tells a sentence that answers a question from one that only shares words with it."""

from functools import cache
from itertools import chain, pairwise

import numpy as np

from whyrec.search import words
from whyrec.search.encoder import LAYERS, Encoding
from whyrec.search.index import Floats, Ints
from whyrec.search.matches import Matches
from whyrec.search.matching import CHARACTERS_READ
from whyrec.search.synonyms import TRANSLATION
from whyrec.search.words import LANGUAGES, grammar
from whyrec.text.vectors import directions, embed

Features = dict[str, Floats]
"""Each feature's value for each sentence."""


def word_features(matches: Matches, columns: Ints, texts: list[str], title: str | None) -> Features:
    """What the words and their static vectors tell, in any of the languages."""
    question, language = matches.phrase, matches.phrase.language
    asked = [word.text for word in question.words]
    texts = [text[:CHARACTERS_READ] for text in texts]
    tokens = [words.tokens_of(text) for text in texts]
    grammatical = _grammatical_words()
    terms = [[t for t in each if t not in grammatical and t.isalnum()] or [""] for each in tokens]
    distinct = {term: place for place, term in enumerate(dict.fromkeys(chain(*terms)))}
    vectors = embed([question.text, " ".join(asked), *asked, *texts, *distinct])
    whole, of_asked, of_texts, of_terms = np.split(vectors, np.cumsum([2, len(asked), len(texts)]))
    nearest = (of_terms @ of_asked.T).max(axis=1)
    likeness = matches.likeness[: len(asked), columns]
    # Every review of a kettle may say "kettle", so the title's words say little.
    titled = {words.stem_of(token, language) for token in words.tokens_of(title or "")}
    own = matches.weights * [0.3 if words.stem_of(w, language) in titled else 1 for w in asked]
    pairs = _stem_pairs(words.tokens_of(question.text), language)
    wants_number = bool(grammar(language).amounts.search(question.text))
    found = {
        "cosine": of_texts @ whole[0],
        "cosine_of_terms": of_texts @ whole[1],
        "cosine_by_word": matches.weights @ of_asked @ of_texts.T,
        "focus": [nearest[[distinct[term] for term in each]].mean() for each in terms],
        "exact_coverage": matches.weights @ (likeness >= TRANSLATION),
        "coverage_beyond_title": own @ likeness / own.sum(),
        "words_matched": np.log1p(likeness.sum(axis=0)),
        "last_word": likeness[-1],
        "word_pairs": [len(pairs & _stem_pairs(t, language)) / (len(pairs) or 1) for t in tokens],
        "gives_number": [wants_number and any(map(str.isdigit, text)) for text in texts],
        "is_short": [len(each) < 7 for each in tokens],
        "is_question": [text.endswith("?") for text in texts],
    }
    return {name: np.asarray(values, np.float64) for name, values in found.items()}


def context_features(question: Encoding, sentences: list[Encoding], title: Encoding) -> Features:
    """What the English encoder tells. A title with no words has no effect."""
    vectors = np.array([question.sentence, *(each.sentence for each in sentences)])
    # A question and all the reviews are about the same product, which says nothing of an answer.
    product = title.sentence * bool(len(title.weights))
    beyond_title = directions(vectors - np.outer(vectors @ product, product))
    found = {
        "context_cosine": vectors[1:] @ vectors[0],
        "context_cosine_beyond_title": beyond_title[1:] @ beyond_title[0],
    }
    # Late interaction, as in BERTScore: each word piece is paired with the other text's nearest.
    for place, layer in enumerate(LAYERS):
        tables = [question.tokens[place] @ each.tokens[place].T for each in sentences]
        recalls = np.array([table.max(axis=1, initial=0) for table in tables])
        found[f"recall_{layer}"] = recalls.mean(axis=1)
        found[f"weighted_recall_{layer}"] = np.average(recalls, 1, question.weights**2)
        found[f"precision_{layer}"] = np.array(
            [
                table.max(axis=0) @ each.weights / max(each.weights.sum(), 1e-9)
                for table, each in zip(tables, sentences, strict=True)
            ]
        )
    return found


def _stem_pairs(tokens: list[str], language: str) -> set[tuple[str, str]]:
    return set(pairwise(words.stem_of(token, language) for token in tokens))


@cache
def _grammatical_words() -> frozenset[str]:
    lists = [grammar(language) for language in LANGUAGES]
    return frozenset().union(*(each.stop_words | each.negators for each in lists))
