"""Histories, splits, top-k and metrics, on arrays."""

from whyrec.ranking.histories import Events, Histories
from whyrec.ranking.splits import random_split, time_split
from whyrec.ranking.topk import Lists, Repeats, rank_all, top_k

__all__ = [
    "Events",
    "Histories",
    "Lists",
    "Repeats",
    "random_split",
    "rank_all",
    "time_split",
    "top_k",
]
