"""A small synthetic shop of outdoor gear. Its brands, shoppers and reviews are all invented."""

from whyrec.demo.generator import SAMPLE_USER, shop
from whyrec.demo.trade import ShopExports, exports

__all__ = ["SAMPLE_USER", "ShopExports", "exports", "shop"]
