"""Prints one measure of the answers in out/ for the held-out rows. Lower is better."""

import sys

import duckdb

ROWS = "FROM 'in/held_out.parquet' JOIN 'out/answers.parquet' USING (id)"
SPREAD = " + ".join(f"var_pop(x{i})" for i in range(10))
QUERIES = {
    "rmse": f"SELECT sqrt(avg((spend - answer) ** 2)) {ROWS}",
    "log_loss": "SELECT avg(-ln(greatest(if(churned, answer, 1 - answer), 1e-15))) "
    + ROWS,
    "inertia": f"FROM (SELECT count(*) * ({SPREAD}) AS each {ROWS} GROUP BY answer) "
    "SELECT sum(each)",
}

if __name__ == "__main__":
    [(figure,)] = duckdb.execute(QUERIES[sys.argv[1]]).fetchall()
    sys.stdout.write(f"{sys.argv[1]}={figure}\n")
