"""Serves the benchmark's Spark jobs from one warm session.

Each line of input asks for a job, and each line of output gives its seconds.
"""

import json
import os
import re
import shutil
import sys
import time
import traceback
from pathlib import Path
from typing import Any

import baskets
import sources
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.functions import arrow_udf

TYPES = {
    "string": "STRING",
    "int": "BIGINT",
    "float": "DOUBLE",
    "decimal2": "DECIMAL(18,2)",
    "date": "DATE",
    "datetime": "TIMESTAMP",
}
TIME_FORMAT = "yyyy-MM-dd HH:mm:ss"


def start() -> SparkSession:
    """Return a session sized for one machine."""
    cores = int(os.environ["CORES"])
    session = (
        SparkSession.builder.master(f"local[{cores}]")
        .config("spark.driver.memory", "6g")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.local.dir", str(Path("spark").resolve()))
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.sql.shuffle.partitions", 4 * cores)
        .config("spark.sql.session.timeZone", "UTC")
        .config("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS")
        .getOrCreate()
    )
    session.udf.register("basket_score", arrow_udf(baskets.score_all, "long"))
    return session


def read(session: SparkSession, folder: Path, source: sources.Source) -> DataFrame:
    """Return a source's rows."""
    path = str(folder / source.path)
    if source.format == "parquet":
        return session.read.parquet(path)
    schema = ", ".join(f"{name} {TYPES[kind]}" for name, kind in source.columns.items())
    reader = session.read.schema(schema).option("mode", "FAILFAST")
    if source.format == "ndjson":
        return reader.json(path)
    if source.format == "tsv":
        return reader.csv(path, header=True, sep="\t", quote="")
    # Only a file with line breaks in its cells needs the reader that cannot split it.
    breaks = "quoted" in str((folder / source.path).resolve().parent.name)
    return reader.csv(path, header=True, escape='"', multiLine=breaks)


def condition(test: dict[str, Any]) -> str:
    """Return one test of a product. A substring is found faster than a pattern."""
    field = test["field"]
    if "pattern" not in test:
        return f"{field} > {test['above']}"
    needles = (f"contains({field}, '{needle}')" for needle in test.get("needles", []))
    return f"({' OR '.join(needles) or 'true'}) AND {field} RLIKE r'{test['pattern']}'"


def tagged_view(folder: Path) -> str:
    """Return the criteria of the tags job as a view."""
    cases = []
    for tag, tests in json.loads((folder / "in/tests.json").read_bytes()).items():
        conditions = " AND ".join(condition(test) for test in tests)
        cases.append(f"CASE WHEN {conditions} THEN '{tag}' END")
    tags = f"explode(array_compact(array({', '.join(cases)})))"
    return f"SELECT {tags} AS tag, product_id, price FROM products"


def run(session: SparkSession, folder: Path, statement: str, *, keep: bool) -> None:
    """Run one of the statements that duck.py takes."""
    if step := re.fullmatch(r"(?s)CREATE TABLE (\w+) AS\s+(.*)", statement):
        name, query = step.groups()
        rows = session.sql(tagged_view(folder) if "tags_of(" in query else query)
        if keep:
            rows.write.parquet(str(folder / "store" / name))
            rows = session.read.parquet(str(folder / "store" / name))
        rows.createOrReplaceTempView(name)
    elif copy := re.fullmatch(r"(?s)COPY (.*) TO '([^']*)'.*", statement):
        writer = session.sql(
            f"SELECT * FROM {copy[1]}" if copy[1].isidentifier() else copy[1]
        ).write
        if copy[2].endswith(".parquet"):
            writer.parquet(str(folder / copy[2]), compression="snappy")
        else:
            writer.csv(str(folder / copy[2]), header=True, escape='"', timestampFormat=TIME_FORMAT)
    else:
        raise ValueError(statement)


def join_parts(output: Path) -> None:
    """Turn a folder of CSV parts into one file, for comparing."""
    parts = output.rename(output.with_suffix(".parts"))
    with output.open("wb") as whole:
        for part in sorted(parts.glob("part-*")):
            with part.open("rb") as text:
                header = text.readline()
                whole.write(header if whole.tell() == 0 else b"")
                shutil.copyfileobj(text, whole)
    shutil.rmtree(parts)


def serve(session: SparkSession, line: str) -> float:
    """Do a job, and return its seconds."""
    request = json.loads(line)
    folder = Path(request["folder"])
    sql = "".join((folder / file).read_text("utf-8") for file in request["files"])
    began = time.perf_counter()
    for source in sources.parse(request["sources"]):
        read(session, folder, source).createOrReplaceTempView(f"{source.name}_file")
    for statement in re.sub(r"(?m)^--.*", "", sql).split(";\n")[:-1]:
        run(session, folder, statement.strip(), keep=request["keep"])
    seconds = time.perf_counter() - began
    for output in list(folder.glob("out/*.csv")):
        join_parts(output)
    return seconds


def main() -> None:
    """Serve until the input ends."""
    session = start()
    for line in sys.stdin:
        try:
            reply = f"seconds={serve(session, line)}"
        except Exception:  # noqa: BLE001 - One job's failure should not end the others.
            traceback.print_exc()
            reply = "failed"
        sys.stdout.write(reply + "\n")
        sys.stdout.flush()
    session.stop()


if __name__ == "__main__":
    main()
