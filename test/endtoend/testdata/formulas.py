"""The formulas that the corpus's py_calc case calls."""

import math
from datetime import datetime, timedelta


def increase_by_ten_percent(x: float) -> float:
    return math.floor(float(x) * 1.10 * 100) / 100


def divide_by_three(x: float) -> float:
    return float(x) / 3


def next_local_monday(t: str) -> str:
    day = datetime.fromisoformat(t)
    day += timedelta(days=-day.weekday() % 7)
    day = day.replace(hour=23, minute=59, second=59, microsecond=999000)
    return day.isoformat(timespec="milliseconds")


def day_of_week(t: str) -> str:
    return datetime.fromisoformat(t).strftime("%A")


def is_weekend(t: str) -> bool:
    return datetime.fromisoformat(t).weekday() >= 5
