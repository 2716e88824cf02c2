"""The layout of the tagger's output, which training and decoding share.

Each token gets four softmaxes, side by side in one row.
"""

# Outside a term, or inside one.
TERM = slice(0, 2)
# Not an opinion's word, an opinion on a term, or an opinion that names no term.
OPINION = slice(2, 5)
# Negative, neutral or positive.
POLARITY = slice(5, 8)
# About something else, or about the product under review.
RELEVANCE = slice(8, 10)
HEADS = (TERM, OPINION, POLARITY, RELEVANCE)
OUTPUTS = 10
# The most tokens that the tagger reads at once, without the two that mark the ends.
WINDOW = 64
