"""The public `Recommender`, and the functions that make one."""
