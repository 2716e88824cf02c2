"""Review text to `Features`: sentences, mentions, aspects and vectors."""
