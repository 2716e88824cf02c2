"""What the cells of a column mean: ids, times, ratings, numbers, statuses and names."""
