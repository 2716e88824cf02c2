"""A Google Merchant Center feed, as text or a spreadsheet."""

import polars as pl

from whyrec.data.shops.layout import Products, ProductsLayout

_SETTINGS = frozenset(
    {
        "identifier_exists",
        "mpn",
        "shipping",
        "shipping_label",
        "excluded_destination",
        "included_destination",
        "sale_price_effective_date",
        "availability_date",
        "expiration_date",
    }
)


def _products(frame: pl.DataFrame) -> Products:
    # A feed that was converted from XML keeps the "g:" before its names.
    bare = {name: name[2:] for name in frame.columns if name[:2] == "g_" and name[2:] not in frame}
    frame = frame.rename(bare)
    # A sale that has dates may not have been announced yet.
    is_scheduled = "sale_price_effective_date" in frame
    return Products(
        frame, hidden=frozenset({"sale_price"} if is_scheduled else ()), settings=_SETTINGS
    )


FEED = ProductsLayout(
    "Google Merchant", ("id|g:id", "link|g:link", "availability|g:availability"), _products
)
