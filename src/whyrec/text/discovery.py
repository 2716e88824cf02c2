"""Find the aspects that a corpus talks about, or fill in the words for ones that a user named."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from whyrec.text.aspects import (
    NOT_ASPECTS,
    Aspect,
    common_aspects,
    find_cues,
    keys_of,
    match_terms,
    owners_of_cues,
    owners_of_terms,
    translations,
    with_english_keys,
)
from whyrec.text.vectors import embed

DEFAULT_COUNT = 8
# An aspect needs at least this share of the support that the first one has.
RAREST = 0.02
OVERLAPPING = 3
SAMPLE_SPANS = 300_000
FREQUENT_TERMS = 2000
# Terms at least this similar to a frequent one form an aspect with it.
CLUSTERED = 0.62
# People write "this guitar" and "my strings", but "the tone".
OWNED_SHARE = 0.12
OWNING_WORDS = """this these my dieser diese dieses diesem diesen mein meine este esta estos estas
mi ce cet cette ces mon ma deze dit mijn esse essa meu minha"""
# A common aspect's first few terms are other names for it. The rest are its parts.
SYNONYMS = 4


def sample_stride(span_count: int) -> int:
    """Discovery reads every n-th span, and depends on nothing else."""
    return max(1, -(-span_count // SAMPLE_SPANS))


def discover(spans: pl.DataFrame, count: int = DEFAULT_COUNT) -> list[Aspect]:
    """The `count` aspects on which most reviews give an opinion, the most discussed first."""
    spans = spans.gather_every(sample_stride(len(spans)))
    terms = _frequent_terms(spans)
    keys = terms["key"].to_list()
    counts, spelling = (dict(zip(keys, terms[c], strict=True)) for c in ("reviews", "spelling"))
    own_nouns = _product_nouns(spans, keys)
    counts |= dict.fromkeys(own_nouns, 0)

    # Where two common aspects list one word, it goes to the one whose name this corpus uses more.
    synonyms = {a.name: keys_of([a.name, *a.terms[:SYNONYMS]]) for a in common_aspects()}
    named = {
        name: sum(counts.get(key, 0) for key in set(words)) for name, words in synonyms.items()
    }
    common = sorted(common_aspects(), key=lambda aspect: -named[aspect.name])
    owners = owners_of_terms(common)
    cue_owners = owners_of_cues(common)

    # For each common aspect, the reviews that use each of its parts and cues.
    uses: dict[str, list[int]] = {aspect.name: [] for aspect in common}
    for key, name in owners.items():
        if key not in synonyms[name]:
            uses[name].append(counts.get(key, 0))
    cued = find_cues(
        spans.select("row", "stretch", "language").drop_nulls("stretch"), cue_owners
    ).unique(["row", "cue"])
    for cue, reviews in cued["cue"].value_counts().iter_rows():
        uses[cue_owners[cue]].append(reviews)

    candidates = []
    for aspect in common:
        # Any one word may mean something else here, as "clean" does of an amplifier, so the most
        # frequent counts only as far as the others bear it out.
        top = max(uses[aspect.name], default=0)
        rest = named[aspect.name] + sum(uses[aspect.name]) - top
        if synonyms[aspect.name][0] not in own_nouns:
            candidates.append((rest + min(top, rest + 1), aspect))
    others = [
        key
        for key, name in zip(keys, match_terms(keys, owners), strict=True)
        if name is None and key.rpartition(" ")[2] not in own_nouns
    ]
    for cluster in _clusters(others):
        # Halved, since a frequent noun is less sure to be an aspect than a well-known name is.
        support = sum(counts[key] for key in cluster) // 2
        candidates.append(
            (support, Aspect(spelling[cluster[0]], [spelling[key] for key in cluster]))
        )
    candidates.sort(key=lambda candidate: -candidate[0])
    floor = RAREST * candidates[0][0]
    return _distinct([aspect for support, aspect in candidates if support > floor], count)


def _distinct(ranked: list[Aspect], count: int) -> list[Aspect]:
    """Pass over an aspect that shares words with a better one, as appearance does with graphics."""
    chosen: list[tuple[Aspect, set[str]]] = []
    for aspect in ranked:
        if len(chosen) == count:
            break
        words = {*keys_of(aspect.terms), *aspect.cues}
        if all(len(words & others) < OVERLAPPING for _, others in chosen):
            chosen.append((aspect, words))
    return [aspect for aspect, _ in chosen]


def complete(wanted: Sequence[Aspect]) -> list[Aspect]:
    """Give an aspect that has only a name the words of the common aspect that it means."""
    common = {aspect.name: aspect for aspect in common_aspects()}
    owners = owners_of_terms(common_aspects())
    keys = keys_of(aspect.name for aspect in wanted)
    completed = []
    for aspect, key in zip(wanted, keys, strict=True):
        meant = _meant(key if key in owners else next(iter(translations(key)), key), owners)
        if aspect.terms or aspect.cues:
            completed.append(aspect)
        elif meant is None:
            completed.append(replace(aspect, cues=[aspect.name]))
        else:
            completed.append(replace(common[meant], name=aspect.name))
    return completed


def _meant(key: str, owners: dict[str, str]) -> str | None:
    """The common aspect that a name stands for. "cost" means price, but "pizza" is not all food."""
    name = match_terms([key], owners)[0]
    if name is None:
        return None
    [aspect] = [aspect for aspect in common_aspects() if aspect.name == name]
    synonyms = keys_of([name, *aspect.terms[:SYNONYMS]])
    key_vector, name_vector = embed([key, name])
    # "Value for money" is a listed term that holds a synonym.
    is_synonym = key in synonyms or (key in owners and not set(synonyms).isdisjoint(key.split()))
    return name if is_synonym or key_vector @ name_vector > CLUSTERED else None


def _frequent_terms(spans: pl.DataFrame) -> pl.DataFrame:
    """Term keys by how many reviews give an opinion on them, each with its usual spelling."""
    opinions = spans.filter(pl.col("term").is_not_null(), pl.col("sentiment") != 0)
    spellings = (
        opinions.group_by(pl.col("term").str.to_lowercase(), "language")
        .agg(reviews=pl.col("row").n_unique())
        .sort("reviews", "term", "language", descending=[True, False, False])
    )
    return (
        with_english_keys(spellings)
        .group_by(key="english", maintain_order=True)
        .agg(pl.col("term").first().alias("spelling"), pl.col("reviews").sum().cast(pl.Int64))
        .filter(pl.col("key").str.contains(r"\p{L}{2}"))
        .sort("reviews", descending=True, maintain_order=True)
        .head(FREQUENT_TERMS)
    )


def _product_nouns(spans: pl.DataFrame, keys: list[str]) -> set[str]:
    """Words for the products themselves, which are not aspects of them."""
    quotes = spans.unique(["row", "quote"], maintain_order=True).drop_nulls("quote")
    each_word = pl.col("quote").str.to_lowercase().str.extract_all(r"\p{L}+|[.,!?]")
    words = quotes.select("language", term=each_word).explode("term").drop_nulls("term")
    uses = (
        words.with_columns(owned=pl.col("term").shift().is_in(OWNING_WORDS.split()))
        .group_by("term", "language")
        .agg(pl.col("owned").sum(), pl.len())
        .pipe(with_english_keys)
        .with_columns(key="english")
        .filter(pl.col("key").is_in(keys), pl.col("len") > 0.3 * pl.col("len").sum().over("key"))
        .filter(pl.col("owned") >= 3)
        .select("key", "owned", "len")
    )
    listed = owners_of_terms(common_aspects())
    # "My money" is common too, so a well-known word needs more evidence. No shop sells prices.
    return set(NOT_ASPECTS.split()) | {
        key
        for key, owned, total in uses.iter_rows()
        if key != "price" and owned / total > (2.5 * OWNED_SHARE if key in listed else OWNED_SHARE)
    }


def _clusters(keys: list[str]) -> list[list[str]]:
    """Each term, most frequent first, gathers the free terms that resemble or contain it."""
    vectors, free, clusters = embed(keys), np.ones(len(keys), bool), []
    words = [key.split() for key in keys]
    for leader in range(min(len(keys), 100)):
        if free[leader]:
            contains = np.array([keys[leader] in row for row in words])
            joined = free & ((vectors @ vectors[leader] >= CLUSTERED) | contains)
            joined[leader] = True
            clusters.append([keys[i] for i in np.flatnonzero(joined)])
            free &= ~joined
    return clusters
