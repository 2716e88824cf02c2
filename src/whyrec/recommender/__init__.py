"""The public `Recommender`, and the ways to get one."""
