"""HRS (Dragovic and Pera, 2015): candidates re-ranked by the nouns that reviews dwell on."""
