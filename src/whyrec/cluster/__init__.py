"""Reading reviews and writing everyone's lists on a Dask cluster, from and to Parquet files."""

from whyrec.cluster.lists import recommend_all
from whyrec.cluster.mentions import extract

__all__ = ["extract", "recommend_all"]
