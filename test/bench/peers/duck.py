"""Runs SQL in DuckDB for the benchmark.

tables SOURCES FILE...  keeps each step's table in store/steps.duckdb
query SOURCES FILE...   makes each step a view, so the job is planned as one query
sql TEXT                runs the text
csv FILE CSV            rewrites a Parquet or NDJSON file as CSV, the same whoever wrote it
"""

import os
import re
import sys
import time
from pathlib import Path

import duckdb
import sources
from duckdb.func import PythonUDFType

TYPES = {
    "string": "VARCHAR",
    "int": "BIGINT",
    "float": "DOUBLE",
    "decimal2": "DECIMAL(18,2)",
    "date": "DATE",
    "datetime": "TIMESTAMP",
}


def reader(source: sources.Source) -> str:
    """Return the table function that reads a source."""
    columns = {name: TYPES[kind] for name, kind in source.columns.items()}
    typed = f"'{source.path}', columns = {columns}"
    return {
        "csv": f"read_csv({typed}, auto_detect = false, header = true)",
        "tsv": f"read_csv({typed}, auto_detect = false, header = true, delim = '\t', quote = '')",
        "ndjson": f"read_ndjson({typed})",
        "parquet": f"read_parquet('{source.path}')",
    }[source.format]


def run_steps(inputs: list[sources.Source], files: list[str], *, keep: bool) -> None:
    """Run a job whose steps are CREATE TABLE statements."""
    sql = "\n".join(Path(file).read_text(encoding="utf-8") for file in files)
    if not keep:
        sql = re.sub(r"(?m)^CREATE TABLE ", "CREATE TEMP VIEW ", sql)
    with duckdb.connect(
        "store/steps.duckdb" if keep else ":memory:",
        config={"threads": os.environ["CORES"], "preserve_insertion_order": False},
    ) as connection:
        for source in inputs:
            connection.execute(
                f"CREATE TEMP VIEW {source.name}_file AS FROM {reader(source)}"
            )
        if "basket_score(" in sql:
            import baskets  # Other jobs should not pay for loading Arrow.

            connection.create_function(
                "basket_score", baskets.score_all, [str], int, type=PythonUDFType.ARROW
            )
        connection.execute(sql)  # Each statement commits.
        connection.execute("CHECKPOINT")


def rewrite_as_csv(file: str, destination: str) -> None:
    """Write timestamps as milliseconds, as writers differ in unit and zone."""
    read = duckdb.read_json if file.endswith(".ndjson") else duckdb.read_parquet
    rows = read(
        f"{file}/part-*" if Path(file).is_dir() else file
    )  # Spark writes a folder.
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
        case [("tables" | "query") as mode, inputs, *files]:
            began = time.perf_counter()  # Python's start-up is not DuckDB's.
            run_steps(sources.parse(inputs), files, keep=mode == "tables")
            sys.stdout.write(f"\nseconds={time.perf_counter() - began}\n")
        case ["sql", text]:
            duckdb.execute(text)
        case ["csv", file, destination]:
            rewrite_as_csv(file, destination)
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
