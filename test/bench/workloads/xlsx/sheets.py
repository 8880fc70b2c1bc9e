"""Turns the items from CSV into a workbook and back, in openpyxl's streaming modes."""

import csv
import sys
from datetime import datetime
from pathlib import Path

import openpyxl


def write(source: Path, destination: Path) -> None:
    """Write numbers and times as such."""
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("items")
    with source.open(newline="", encoding="utf-8") as file:
        rows = csv.reader(file)
        sheet.append(next(rows))
        for order, item, product, seller, limit, price, freight in rows:
            typed = [datetime.fromisoformat(limit), float(price), float(freight)]
            sheet.append([order, int(item), product, seller, *typed])
    book.save(destination)


def read(source: Path, destination: Path) -> None:
    """Write money with two places."""
    book = openpyxl.load_workbook(source, read_only=True, data_only=True)
    rows = book.worksheets[0].iter_rows(values_only=True)
    with destination.open("w", newline="", encoding="utf-8") as file:
        out = csv.writer(file, lineterminator="\n")
        out.writerow(next(rows))
        out.writerows((*row[:5], f"{row[5]:.2f}", f"{row[6]:.2f}") for row in rows)


if __name__ == "__main__":
    {"read": read, "write": write}[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]))
