"""File formats and databases, each read into a `RawTable`."""
