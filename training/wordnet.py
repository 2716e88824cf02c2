"""Pack WordNet 3.0's nouns into the package's assets.

Usage: python -m training.wordnet /usr/share/wordnet    (Debian's wordnet-base)
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from whyrec.text.tokens import ASSETS

HYPERNYM, INSTANCE_OF = "@", "@i"


def entries(file: Path) -> Iterator[str]:
    """The lines after the licence, whose own lines are indented."""
    return (line for line in file.read_text("utf-8").splitlines() if not line.startswith(" "))


def read_synsets(folder: Path) -> pl.DataFrame:
    """Sorted by name (`battery.n.02`), which is how NLTK breaks ties between subsumers."""
    senses = {}
    for line in entries(folder / "index.noun"):
        word, _, count, *rest = line.split()
        senses[word] = rest[-int(count) :]
    synsets = []
    for line in entries(folder / "data.noun"):
        head, _, gloss = line.partition(" | ")
        offset, _, _, count, *rest = head.split()
        words = list(dict.fromkeys(word.lower() for word in rest[: 2 * int(count, 16) : 2]))
        pointers = rest[2 * int(count, 16) + 1 :]
        links = list(zip(pointers[::4], pointers[1::4], strict=True))
        numbers = [senses[word].index(offset) + 1 for word in words]
        is_name = any(kind == INSTANCE_OF for kind, _ in links)
        # A definition is needed only to tell apart the senses of a single common word.
        has_rivals = not is_name and any(w.isalpha() and len(senses[w]) > 1 for w in words)
        synsets.append(
            {
                "name": f"{words[0]}.n.{numbers[0]:02}",
                "offset": offset,
                "words": words,
                "numbers": numbers,
                "parents": [to for kind, to in links if kind in (HYPERNYM, INSTANCE_OF)],
                "is_name": is_name,
                "definition": gloss.partition('; "')[0].strip() if has_rivals else "",
            }
        )
    synsets.sort(key=lambda synset: synset["name"])
    places = {synset["offset"]: place for place, synset in enumerate(synsets)}
    for synset in synsets:
        synset["parents"] = [places[offset] for offset in synset["parents"]]
    table = pl.DataFrame(synsets).drop("name", "offset")
    return table.cast({"numbers": pl.List(pl.UInt8), "parents": pl.List(pl.Int32)})


def read_plurals(folder: Path) -> pl.DataFrame:
    pairs = [line.split()[:2] for line in entries(folder / "noun.exc")]
    return pl.DataFrame(pairs, ["plural", "singular"], orient="row")


def read_notice(folder: Path) -> str:
    lines = (folder / "data.noun").read_text("utf-8").splitlines()
    return "".join(line.strip().partition(" ")[2] + "\n" for line in lines if line.startswith(" "))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    out = ASSETS / "wordnet"
    out.mkdir(exist_ok=True)
    for name, table in {"nouns": read_synsets(folder), "plurals": read_plurals(folder)}.items():
        table.write_parquet(out / f"{name}.parquet", compression_level=22, statistics=False)
    (out / "NOTICE").write_text(read_notice(folder), "utf-8")


if __name__ == "__main__":
    main()
