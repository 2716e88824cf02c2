"""Scripts that build the files under ``src/whyrec/text/assets``. See ``docs/tagger.md``."""
