"""A sample shop that uses the widgets, as a shop's own site would."""

from whyrec.server.storefront.site import create_storefront

__all__ = ["create_storefront"]
