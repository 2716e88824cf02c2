"""What the browser tests' shop has, besides the synthetic data."""

TOKEN = "correct-horse"
PUBLIC_KEY = "public-key-of-the-tests"
PHONE = {"width": 340, "height": 700}

ODD_ITEM, ODD_TITLE = "a/b?#&,", "<img src=x onerror=alert(1)> " + "W" * 80
ODD_QUOTE = "I think 🙂🙂 the price is terrible and it was not worth it at all."
# The only review of this customer is of the odd item, which is added after the fit.
NEWCOMER = "newcomer"
REGULAR = "regular"
TWINS, TWINS_TITLE = ["stove-1", "stove-2"], "Défender’s Stove"
FAULTY_ITEM, FAULTY_SINCE = "pack-1", "2025-07-01"
