"""Files and data frames to a `Corpus`."""
