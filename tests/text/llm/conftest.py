import polars as pl
import pytest

import whyrec
from tests.text.llm.mock_llm import server

__all__ = ["server"]


@pytest.fixture
def extract(server):
    """The mentions that the mock finds in some texts."""

    def extract(texts, aspects=("price", "battery"), **settings):
        reviews = pl.DataFrame({"text": texts, "item": "lamp"}).with_row_index("user")
        return whyrec.extract(reviews, aspects=aspects, llm=server.llm(**settings))

    return extract
