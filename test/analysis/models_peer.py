"""Prints, as JSON, scikit-learn's own data sets and the models that it fits to them."""

import itertools
import json
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.linear_model import (
    LinearRegression,
    LogisticRegression,
    Ridge,
)
from sklearn.preprocessing import StandardScaler
from sklearn.tree import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
)

Matrix = NDArray[np.float64]
FOLDS = 10
DEPTHS = [3, 8]


def weights(model: Any) -> list[list[float]]:
    """Return, for each class, the intercept and then the coefficients."""
    table = np.column_stack(
        [np.atleast_1d(model.intercept_), np.atleast_2d(model.coef_)]
    )
    return [[float(value) for value in row] for row in table]


def partitions(rows: int) -> NDArray[np.int64]:
    """Return ways to deal rows into folds: more for few rows, whose scores are noisy."""
    random, folds = np.random.default_rng(0), np.arange(rows) % FOLDS
    return np.array([random.permutation(folds) for _ in range(max(1, 1000 // rows))])


def tree_score(x: Matrix, y: Matrix, depth: int, *, classes: bool) -> float:
    """Return the cross-validated accuracy or R², averaged over ways to break ties."""
    kind = DecisionTreeClassifier if classes else DecisionTreeRegressor
    scores = []
    for seed, folds in itertools.product(range(3), partitions(len(y))):
        guess = np.zeros(len(y))
        for fold in range(FOLDS):
            tree = kind(max_depth=depth, random_state=seed)
            tree.fit(x[folds != fold], y[folds != fold])
            guess[folds == fold] = tree.predict(x[folds == fold])
        explained = 1 - np.mean((guess - y) ** 2) / np.var(y)
        scores.append(np.mean(guess == y) if classes else explained)
    return float(np.mean(scores))


def describe(x: Matrix, y: Matrix, *, classes: bool) -> dict[str, object]:
    """Return a data set's rows, and what each model finds in them."""
    scaled = StandardScaler().fit_transform(x)
    names = [f"x{i:02}" for i in range(x.shape[1])]
    folds = partitions(len(y))
    fold_names = [f"fold{i}" for i in range(len(folds))]
    lines = [",".join([*names, "y", *fold_names])] + [
        ",".join(map(repr, [*x[i].tolist(), int(y[i]), *folds[:, i].tolist()]))
        for i in range(len(y))
    ]
    fits = {
        "linear_regression: {l2: 0": weights(
            LinearRegression(tol=1e-10).fit(scaled, y)
        ),
        "linear_regression: {l2: 5": weights(Ridge(alpha=5, tol=1e-10).fit(scaled, y)),
    }
    for l2 in [1, 0.1] if classes else []:
        logistic = LogisticRegression(
            C=1 / l2, tol=1e-10, solver="newton-cg", max_iter=1000
        )
        fits[f"logistic_regression: {{l2: {l2}"] = weights(logistic.fit(scaled, y))
    clusters = len(set(y)) if classes else 4
    inertias = {
        f"clusters: {clusters}, scale: {json.dumps(rows is scaled)}": float(
            KMeans(clusters, n_init=10, random_state=0).fit(rows).inertia_
        )
        for rows in (x, scaled)
    }
    return {
        "features": names,
        "folds": fold_names,
        "rows": "\n".join(lines) + "\n",
        "classes": classes,
        "fits": fits,
        "inertias": inertias,
        "trees": {depth: tree_score(x, y, depth, classes=classes) for depth in DEPTHS},
    }


def main() -> None:
    """Describe every data set."""
    found = {
        name: describe(
            *getattr(datasets, f"load_{name}")(return_X_y=True), classes=True
        )
        for name in ["iris", "wine", "breast_cancer", "digits"]
    }
    diabetes = datasets.load_diabetes(return_X_y=True, scaled=False)
    json.dump(found | {"diabetes": describe(*diabetes, classes=False)}, sys.stdout)


if __name__ == "__main__":
    main()
