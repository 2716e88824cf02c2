"""Order lines that are not products: postage, fees, discounts and corrections."""

from whyrec.data.words import phrase_set, plain_words

# A title that ends in one of these words is a charge, whatever its other words are.
_ALWAYS = phrase_set(
    "postage surcharge commission versandkosten versandpauschale gebühr gebühren verzendkosten"
)
# These also end products' names, as in "Baby Carriage", so every other word must fit as well.
_CHARGES = _ALWAYS | phrase_set(
    "shipping delivery carriage freight handling fee fees charge charges discount coupon rounding "
    "adjust adjustment manual samples tax vat tip gratuity versand porto rabatt frais livraison "
    "remise envío portes descuento verzending korting frete taxa desconto"
)
_QUALIFIERS = phrase_set(
    "and de of standard express priority economy next same day overnight international domestic "
    "local free flat rate ground air extra additional packing packaging protection insurance cost "
    "costs service bank card payment processing transaction restocking cod customs import duty "
    "sales bad debt order amazon ebay paypal ups dhl fedex usps dpd royal mail uk eu us port gastos"
)
# An id has no other words to go by, and "tip" or "manual" may be a product's.
_IDS = _ALWAYS | phrase_set("shipping delivery freight")


def is_charge(title: str) -> bool:
    words = [word for word in plain_words(title).split() if not word.isdigit()]
    if words and len(words) <= 3 and words[-1] in _ALWAYS:
        return True
    return not _CHARGES.isdisjoint(words) and all(w in _CHARGES | _QUALIFIERS for w in words)


def is_charge_id(item: str) -> bool:
    return plain_words(item) in _IDS
