"""Becomes psql, running the steps that the arguments name."""

import os
import sys

STEPS = {
    "create": [
        "DROP TABLE IF EXISTS bench_items",
        (
            "CREATE TABLE bench_items (order_id text, order_item_id bigint,"
            " product_id text, seller_id text, shipping_limit_date timestamp,"
            " price numeric(18, 2), freight_value numeric(18, 2))"
        ),
    ],
    "load": [
        "BEGIN",
        "TRUNCATE bench_items",
        r"\copy bench_items FROM in/items.csv CSV HEADER",
        "COMMIT",
    ],
    "vacuum": ["VACUUM FREEZE bench_items"],
    "dump": [r"\copy bench_items TO out/items.csv CSV HEADER"],
    "empty": ["TRUNCATE bench_items"],
}

if __name__ == "__main__":
    psql = os.environ["PSQL"]
    commands = [f"--command={line}" for step in sys.argv[1:] for line in STEPS[step]]
    os.execv(psql, [psql, "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", *commands])
