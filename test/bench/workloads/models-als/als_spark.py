"""Trains the same model with Spark MLlib, and prints the seconds that it took.

They cover reading and fitting, in a session that has already fitted a model.
"""

import sys
import time

import pyarrow as pa
import pyarrow.parquet as pq
import spark
from pyspark.ml.recommendation import ALS, ALSModel
from pyspark.sql import SparkSession

RANK = 10


def fit(session: SparkSession, path: str) -> ALSModel:
    """Return a model of a file's ratings."""
    ratings = session.read.csv(path, "user INT, film INT, stars FLOAT", header=True)
    blocks = session.sparkContext.defaultParallelism
    return ALS(
        userCol="user",
        itemCol="film",
        ratingCol="stars",
        rank=RANK,
        maxIter=10,
        regParam=0.1,
        seed=1,
        numUserBlocks=blocks,
        numItemBlocks=blocks,
    ).fit(ratings)


def save(model: ALSModel) -> None:
    """Write a model as Runnel lays one out."""
    rows = [
        {"user": None, "film": None, side: row.id}
        | {f"factor_{i + 1}": factor for i, factor in enumerate(row.features)}
        for side, factors in (("user", model.userFactors), ("film", model.itemFactors))
        for row in factors.collect()
    ]
    pq.write_table(pa.Table.from_pylist(rows), "out/model.parquet")


def main() -> None:
    """Warm up, and then time the fit."""
    session = spark.start()
    fit(session, "in/held_out.csv")
    began = time.perf_counter()
    model = fit(session, "in/ratings.csv")
    sys.stdout.write(f"seconds={time.perf_counter() - began}\n")
    save(model)
    session.stop()


if __name__ == "__main__":
    main()
