"""The py_calc job as a plain loop.

With the argument "calls", it writes nothing and prints the seconds that the
calls alone take, on rows that are already parsed.
"""

import csv
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from formulas import freight, label, net_amount, next_working_day


def shipments() -> Iterator[tuple[int, str, int, float, float, str]]:
    """Yield each row with the values that py_calc gives to formulas."""
    with Path("in/shipments.csv").open(encoding="utf-8", newline="") as file:
        rows = csv.reader(file)
        next(rows)
        for number, name, quantity, price, weight, shipped in rows:
            moment = shipped.replace(" ", "T") + ".000+00:00"
            yield int(number), name, int(quantity), float(price), float(weight), moment


def whole_job() -> None:
    """Read, calculate and write."""
    with Path("out/priced.csv").open("w", encoding="utf-8", newline="") as file:
        write = csv.writer(file, lineterminator="\n").writerow
        write(("shipment_id", "net", "freight", "label", "due_at"))
        for number, name, quantity, price, weight, moment in shipments():
            net = f"{net_amount(quantity, price):.2f}"
            charge = f"{freight(weight, quantity):.4f}"
            write((number, net, charge, label(name, number), next_working_day(moment)))


def time_calls() -> float:
    """Return the seconds spent calling the formulas."""
    rows = list(shipments())
    start = time.perf_counter()
    for number, name, quantity, price, weight, moment in rows:
        net_amount(quantity, price)
        freight(weight, quantity)
        label(name, number)
        next_working_day(moment)
    return time.perf_counter() - start


if __name__ == "__main__":
    if sys.argv[1:] == ["calls"]:
        sys.stdout.write(f"seconds={time_calls()}\n")
    else:
        whole_job()
