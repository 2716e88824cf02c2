"""Answering one request: the catalogue, filters, slots, steering and cards."""
