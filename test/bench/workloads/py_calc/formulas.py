"""Ordinary business formulas over numbers, text and a datetime."""

import math
from datetime import datetime, timedelta

BULK_QUANTITY = 10
SATURDAY = 5


def net_amount(quantity: int, unit_price: float) -> float:
    """Return the price of a line, less 7.5% for bulk."""
    discount = 0.075 if quantity >= BULK_QUANTITY else 0.0
    return round(quantity * unit_price * (1 - discount), 2)


def freight(weight: float, quantity: int) -> float:
    """Return a charge that grows more slowly than the load."""
    return 4.5 + 1.2 * math.sqrt(weight * quantity)


def label(recipient: str, shipment_id: int) -> str:
    """Return what is printed on the parcel."""
    first, last = recipient.split()
    return f"{last.upper()} {first[0]}. {shipment_id:08d}"


def next_working_day(moment: str) -> str:
    """Return the same time on the next day from Monday to Friday."""
    due = datetime.fromisoformat(moment) + timedelta(days=1)
    while due.weekday() >= SATURDAY:
        due += timedelta(days=1)
    return due.isoformat(timespec="milliseconds")
