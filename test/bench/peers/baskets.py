"""The basket formula over a column, as peers call it."""

import sys
from pathlib import Path

import pyarrow as pa

sys.path.append(str(Path(__file__).parents[1] / "workloads" / "baskets"))

from basket import score


def score_all(baskets: pa.Array) -> pa.Array:
    """Return the score of each basket."""
    return pa.array([score(basket) for basket in baskets.to_pylist()], pa.int64())
