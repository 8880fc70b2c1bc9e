"""A formula over the prices of one order."""


def score(basket: str) -> int:
    """Return the cents to pay when the cheapest of three or more items is free."""
    cents = sorted(round(float(price) * 100) for price in basket.split())
    return sum(cents[1:] if cents[2:] else cents)
