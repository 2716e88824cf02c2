"""NLTK's reader over Debian's WordNet files, as an outside check."""

import shutil
import warnings

import nltk
from nltk.corpus.reader.wordnet import WordNetCorpusReader


class _Reader(WordNetCorpusReader):
    def map_wn(self, version="wordnet"):
        """This is WordNet 3.0 already, so there is nothing to download and map to."""


def nltk_wordnet(source, folder):
    """NLTK also wants the names of the lexicographers' files, which no similarity depends on."""
    shutil.copytree(
        source, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("bin", "*res")
    )
    (folder / "lexnames").write_text("".join(f"{n:02}\tfile{n}\t1\n" for n in range(45)))
    nltk.data.path.append(str(folder))
    with warnings.catch_warnings(action="ignore"):
        return _Reader(str(folder), None)
