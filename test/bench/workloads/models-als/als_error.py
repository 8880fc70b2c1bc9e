"""Prints the RMSE of the model in out/ on the held-out ratings of ids that it knows."""

import sys

import duckdb

QUERY = """
WITH model AS (
    SELECT "user", film, list_value(*COLUMNS('^factor_')) AS factors
    FROM 'out/model.parquet'
)
SELECT sqrt(avg((r.stars - list_dot_product(u.factors, f.factors)) ** 2)), count(*)
FROM 'in/held_out.csv' AS r
JOIN model AS u ON u."user" = r."user"
JOIN model AS f ON f.film = r.film
"""

if __name__ == "__main__":
    [(rmse, pairs)] = duckdb.execute(QUERY).fetchall()
    sys.stdout.write(f"rmse={rmse}\npairs={pairs}\n")
