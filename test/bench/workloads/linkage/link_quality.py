"""Prints the pairwise precision, recall and F1 of the entities in out/."""

import sys

import duckdb

QUERY = """
WITH records AS (
    SELECT entity, person
    FROM read_csv('out/entities.csv', strict_mode = false)
    JOIN 'in/contacts.csv' USING (id)
), sizes AS (
    SELECT grouping(entity, person) AS kind, count(*) AS n
    FROM records GROUP BY GROUPING SETS ((entity, person), (entity), (person))
)
SELECT sum(n * (n - 1) / 2) FROM sizes GROUP BY kind ORDER BY kind
"""

if __name__ == "__main__":
    [(right,), (found,), (true,)] = duckdb.execute(QUERY).fetchall()
    sys.stdout.write(
        f"precision={right / found}\nrecall={right / true}\n"
        f"f1={2 * right / (found + true)}\n"
    )
