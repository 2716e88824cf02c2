"""The HTTP service and its page: a thin shell over a loaded `Recommender`."""
