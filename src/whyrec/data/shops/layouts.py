"""Every export that is told by its columns. To add one, add its vendor's file here."""

from whyrec.data.shops import (
    amazon,
    bazaarvoice,
    goodreads,
    google_merchant,
    judgeme,
    magento,
    okendo,
    shopify,
    trustpilot,
    woocommerce,
    yelp,
    yotpo,
)

LAYOUTS = (
    amazon.REVIEWS_2014,
    amazon.REVIEWS_2023,
    amazon.CUSTOMER_REVIEWS,
    yelp.REVIEWS,
    goodreads.REVIEWS,
    judgeme.REVIEWS,
    shopify.REVIEWS,
    shopify.ORDERS,
    yotpo.REVIEWS,
    okendo.REVIEWS,
    woocommerce.COMMENTS,
    woocommerce.API_REVIEWS,
    woocommerce.ORDERS,
    magento.REVIEWS,
    trustpilot.REVIEWS,
    bazaarvoice.REVIEWS,
)
PRODUCT_LAYOUTS = (shopify.PRODUCTS, woocommerce.PRODUCTS, magento.PRODUCTS, google_merchant.FEED)

# What review apps write in place of a product, on a review of the shop as a whole.
NO_PRODUCT = (judgeme.WHOLE_SHOP, yotpo.WHOLE_SHOP)
