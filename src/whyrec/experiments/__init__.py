"""Whether the lists sell: arms, the record of what was served and clicked, and its report."""
