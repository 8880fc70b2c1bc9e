"""Runs SQL in DuckDB for the benchmark.

tables THREADS FILE...  keeps each step's table in store/steps.duckdb
query THREADS FILE...   makes each step a view, so the job is planned as one query
sql TEXT                runs the text
csv FILE CSV            rewrites a Parquet or NDJSON file as CSV, the same whoever wrote it
"""

import re
import sys
from pathlib import Path

import duckdb


def run_steps(files: list[str], threads: int, *, keep: bool) -> None:
    """Run a job whose steps are CREATE TABLE statements."""
    sql = "\n".join(Path(file).read_text(encoding="utf-8") for file in files)
    if not keep:
        sql = re.sub(r"(?m)^CREATE TABLE ", "CREATE TEMP VIEW ", sql)
    with duckdb.connect(
        "store/steps.duckdb" if keep else ":memory:",
        config={"threads": threads, "preserve_insertion_order": False},
    ) as connection:
        connection.execute(sql)  # Each statement commits.
        connection.execute("CHECKPOINT")


def rewrite_as_csv(file: str, destination: str) -> None:
    """Write timestamps as milliseconds, as writers differ in unit and zone."""
    read = duckdb.read_json if file.endswith(".ndjson") else duckdb.read_parquet
    rows = read(file)
    columns = [
        f'epoch_ms("{name}") AS "{name}"'
        if str(kind).startswith("TIMESTAMP")
        else f'"{name}"'
        for name, kind in zip(rows.columns, rows.types, strict=True)
    ]
    rows.project(", ".join(columns)).write_csv(destination, header=True)


def main() -> None:
    """Do what the arguments say."""
    match sys.argv[1:]:
        case [("tables" | "query") as mode, threads, *files]:
            run_steps(files, int(threads), keep=mode == "tables")
        case ["sql", text]:
            duckdb.execute(text)
        case ["csv", file, destination]:
            rewrite_as_csv(file, destination)
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
