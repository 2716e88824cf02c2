"""Tell English sentences from others by their word pieces. The tagger reads only English."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from whyrec.text.tokens import Tokens, vocabulary

# Function words that are frequent in English and rare as words of other Latin-script languages.
ENGLISH = """the and it this that with for you but not are have they my very of to is was on be
would if or at its just your great good from than too out these has had well when what it's"""
# The reverse, spelt as the tokenizer leaves them: in lower case and without accents.
FOREIGN = """de la el que y en los las del por con una un para es muy pero lo se su al como mas
le les des et est une du qui pas je il pour dans sur ce tres mais avec au ne
der das und ist nicht ein eine ich mit zu den von sehr aber auch auf sie im fur dem sich nur
di che non e della si ma da nao um uma em com bem muito bom
het een niet ik van voor zijn och att det som har ar og er ikke jeg pa
nie na w z jest ale po za je ja ei bir ve bu yang dan ini di untuk ada va cu ca"""


@cache
def _evidence() -> NDArray[np.float32]:
    """For each word piece, how strongly it suggests English (above 0) or another language."""
    english, foreign = set(ENGLISH.split()), set(FOREIGN.split())

    def weigh(piece: str) -> float:
        letters = piece.removeprefix("##")
        if not letters.isalpha():
            return -0.3 if piece == "[UNK]" else 0.0
        if not letters.isascii() or piece in foreign:
            return -1.0
        if piece != letters:
            return -0.35  # an English vocabulary breaks other languages' words into many pieces
        return 1.0 if piece in english else 0.45 if len(piece) > 3 else 0.0

    return np.array([weigh(piece) for piece in vocabulary()], np.float32)


def is_english(tokens: Tokens, reviews: NDArray[np.integer]) -> NDArray[np.bool_]:
    """One verdict for each sentence. `reviews` says which review each is in.

    The rest of the review settles a sentence that is too short to tell, such as "Crème brûlée!".
    """
    sentences = np.repeat(np.arange(len(tokens.lengths)), tokens.lengths)
    own = np.bincount(sentences, _evidence()[tokens.ids], len(tokens.lengths))
    whole_review = np.bincount(reviews, own)[reviews]
    return np.asarray(own + np.clip(whole_review / 2, -2.5, 1.5) > -0.6)
