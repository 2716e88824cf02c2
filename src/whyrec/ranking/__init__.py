"""Histories, splits, top-k and metrics, on arrays."""

from whyrec.ranking.histories import Histories
from whyrec.ranking.splits import random_split, time_split
from whyrec.ranking.topk import Lists, rank_all, top_k

__all__ = ["Histories", "Lists", "random_split", "rank_all", "time_split", "top_k"]
