"""Needs, questions and trends, all answered from one index of review sentences."""
