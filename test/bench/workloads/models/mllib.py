"""Trains the named model with Spark MLlib, and prints the seconds that it took.

They cover reading, encoding and fitting, in a session that has already fitted the
same model on a few rows. Unlike Runnel's, they leave out scoring the held-out rows.
"""

import sys
import time
from typing import Any

import pyarrow.parquet as pq
import spark
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.classification import DecisionTreeClassifier, LogisticRegression
from pyspark.ml.clustering import KMeans
from pyspark.ml.feature import OneHotEncoder, StringIndexer, VectorAssembler
from pyspark.ml.functions import vector_to_array
from pyspark.ml.regression import DecisionTreeRegressor, LinearRegression
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.functions import col

NUMBERS = [f"x{i}" for i in range(10)]
CODES = ["plan_code", "region_code"]
FLAGS = ["plan_flags", "region_flags"]


def stages(name: str, rows: int) -> list[Any]:
    """Return the stages of a model's pipeline."""
    if name == "kmeans":
        vectors = VectorAssembler(inputCols=NUMBERS, outputCol="features")
        return [vectors, KMeans(k=8, seed=1)]
    codes = StringIndexer(inputCols=["plan", "region"], outputCols=CODES)
    flags = OneHotEncoder(inputCols=CODES, outputCols=FLAGS)
    coded = [codes, VectorAssembler(inputCols=NUMBERS + CODES, outputCol="features")]
    flagged = [
        codes,
        flags,
        VectorAssembler(inputCols=NUMBERS + FLAGS, outputCol="features"),
    ]
    pipelines: dict[str, list[Any]] = {
        "linear": [*flagged, LinearRegression(labelCol="spend", solver="normal")],
        "sgd": [*flagged, LinearRegression(labelCol="spend", solver="l-bfgs")],
        "logistic": [*flagged, LogisticRegression(regParam=1 / rows)],
        "tree": [*coded, DecisionTreeClassifier(maxDepth=5)],
        "regression_tree": [
            *coded,
            DecisionTreeRegressor(labelCol="spend", maxDepth=5),
        ],
    }
    return pipelines[name]


def read(session: SparkSession, path: str) -> DataFrame:
    """Return a file's rows, with the class as MLlib wants it."""
    return session.read.parquet(path).withColumn("label", col("churned").cast("double"))


def fit(session: SparkSession, name: str, path: str) -> PipelineModel:
    """Return a model of a file's rows."""
    pipeline = Pipeline(stages=stages(name, pq.read_metadata(path).num_rows))
    return pipeline.fit(read(session, path))


def measure(session: SparkSession, name: str) -> None:
    """Warm up, time the fit, and write its answers."""
    fit(session, name, "in/held_out.parquet")
    began = time.perf_counter()
    model = fit(session, name, "in/subscribers.parquet")
    sys.stdout.write(f"seconds={time.perf_counter() - began}\n")
    scored = model.transform(read(session, "in/held_out.parquet"))
    answer = col("prediction")
    if "probability" in scored.columns:
        answer = vector_to_array(col("probability"))[1]
    answers = scored.select("id", answer.alias("answer"))
    pq.write_table(answers.toArrow(), "out/answers.parquet")


if __name__ == "__main__":
    started = spark.start()
    measure(started, sys.argv[1])
    started.stop()
