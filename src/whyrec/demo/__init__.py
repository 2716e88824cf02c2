"""A small synthetic shop of outdoor gear. Its brands, shoppers and reviews are all invented."""

from whyrec.demo.generator import SAMPLE_USER, shop

__all__ = ["SAMPLE_USER", "shop"]
