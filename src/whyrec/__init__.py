"""Recommendations from customer reviews, with reasons and quotes."""
