"""Works out, with NumPy and scikit-learn, what statistics_test.go expects.

It prints JSON: CSV files made from scikit-learn's data sets, and for each table
its rows of figures.
"""

import json
import sys
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import datasets, metrics
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.naive_bayes import GaussianNB

Array = NDArray[Any]
Rows = list[list[Any]]


def csv(**columns: Array) -> str:
    """Return a file with a row number and the columns, in which NaN is blank."""
    lines = [",".join(["id", *columns])]
    for number, row in enumerate(zip(*columns.values(), strict=True)):
        cells = ["" if np.isnan(value) else str(value) for value in row]
        lines.append(",".join([str(number), *cells]))
    return "\n".join(lines) + "\n"


def statistics() -> tuple[str, dict[str, Rows]]:
    """Describe, correlate and fill four columns of the wines, with holes in them."""
    wines = datasets.load_wine().data[:, [0, 1, 4, 12]]
    wines[:, 0] += 1e7
    wines[np.random.default_rng(1).random(wines.shape) < 1 / 5] = np.nan
    summary, correlation = [], []
    for values in wines.T:
        known = values[~np.isnan(values)]
        counts = [len(known), len(values) - len(known)]
        ordered = np.quantile(known, [0, 1, 0.01, 0.5, 0.875])
        summary.append([*counts, known.mean(), known.std(ddof=1), *ordered])
    for x, y in combinations(wines.T, 2):
        both = ~np.isnan(x + y)
        correlation.append([int(both.sum()), np.corrcoef(x[both], y[both])[0, 1]])
    methods = ["mean", "median", "most_frequent", "median"]
    filled = [
        SimpleImputer(strategy=method).fit_transform(wines[:, [i]])
        for i, method in enumerate(methods)
    ]
    return csv(**dict(zip("abcd", wines.T, strict=True))), {
        "summary": summary,
        "correlation": correlation,
        "filled": np.hstack(filled).tolist(),
    }


def regression() -> tuple[str, dict[str, Rows]]:
    """Evaluate a linear model of diabetes."""
    x, y = datasets.load_diabetes(return_X_y=True)
    p = LinearRegression().fit(x, y).predict(x)
    scores = [
        metrics.root_mean_squared_error(y, p),
        metrics.mean_absolute_error(y, p),
        metrics.r2_score(y, p),
    ]
    return csv(y=y, p=p), {"regression": [[len(y), 0, *scores]]}


def binary() -> tuple[str, dict[str, Rows]]:
    """Evaluate probabilities with many ties, 0 and 1 among them."""
    x, y = datasets.load_breast_cancer(return_X_y=True)
    p = GaussianNB().fit(x[:, :4], y).predict_proba(x[:, :4])[:, 1].round(1)
    guess = (p >= 1 / 2).astype(int)
    rates = metrics.precision_recall_fscore_support(y, guess, average="binary")[:3]
    scores = [metrics.roc_auc_score(y, p), metrics.log_loss(y, p)]
    false, true, _ = metrics.roc_curve(y, p, drop_intermediate=False)
    return csv(y=y, p=p), {
        "binary": [[len(y), 0, metrics.accuracy_score(y, guess), *rates, *scores]],
        "binary.roc": np.column_stack([false, true]).tolist(),
    }


def classes() -> tuple[str, dict[str, Rows]]:
    """Evaluate guesses at ten digits, one of which is never guessed."""
    x, y = datasets.load_digits(return_X_y=True)
    p = GaussianNB().fit(x, y).predict(x).clip(max=8)
    rates = metrics.precision_recall_fscore_support(
        y, p, average="macro", zero_division=0
    )[:3]
    matrix = metrics.confusion_matrix(y, p)
    cells = np.column_stack([np.argwhere(matrix), matrix[matrix > 0]])
    return csv(y=y, p=p), {
        "classes": [[len(y), 0, metrics.accuracy_score(y, p), *rates, None, None]],
        "classes.confusion": cells.tolist(),
    }


def main() -> None:
    """Print every case."""
    files, tables = {}, {}
    for case in (statistics, regression, binary, classes):
        files[f"{case.__name__}.csv"], own = case()
        tables.update(own)
    json.dump({"files": files, "tables": tables}, sys.stdout)


if __name__ == "__main__":
    main()
