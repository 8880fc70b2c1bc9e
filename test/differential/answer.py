"""Read a list of [table, query] on each line, and print those tables' rows as text."""

import json
import sys

import duckdb

database = duckdb.connect(config={"threads": 1})
# DuckDB divides decimals as floats. This is exact, with halves away from zero.
database.execute("""
CREATE MACRO whole(x) AS (x::DECIMAL(38,8) * 100000000)::HUGEINT;
CREATE MACRO quotient(a, b, scale, unit) AS
    (sign(a) * sign(b) * ((2 * abs(whole(a)) * scale + abs(whole(b))) // (2 * abs(whole(b)))))::DECIMAL(30,0) * unit;
""")

for line in sys.stdin:
    tables = []
    for name, query in json.loads(line):
        try:
            database.execute(f'CREATE OR REPLACE TABLE "{name}" AS {query}')
        except duckdb.Error as error:
            sys.exit(f"{query}\n{error}")
        tables.append(
            database.execute(f'SELECT COLUMNS(*)::TEXT FROM "{name}"').fetchall()
        )
    print(json.dumps(tables), flush=True)
