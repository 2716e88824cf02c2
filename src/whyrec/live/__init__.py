"""A model as it stands now: the merge of its export and its journal, writes, and versions."""
