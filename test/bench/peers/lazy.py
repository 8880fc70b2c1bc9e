"""The benchmark's jobs in Polars, each as one lazy query on the streaming engine.

JOB SOURCES  runs the function of that name, with a lazy frame for each source
"""

import json
import sys
import time
from datetime import date
from decimal import Decimal
from pathlib import Path

import polars as pl
import sources
from polars import LazyFrame, col

MONEY = pl.Decimal(18, 2)
TYPES: dict[str, pl.DataType] = {
    "string": pl.String(),
    "int": pl.Int64(),
    "float": pl.Float64(),
    "decimal2": MONEY,
    "date": pl.Date(),
    "datetime": pl.Datetime("ms"),
}
VALUE = col("price") + col("freight_value")


def scan(source: sources.Source) -> LazyFrame:
    """Return a source's rows."""
    schema = {name: TYPES[kind] for name, kind in source.columns.items()}
    if source.format == "parquet":
        return pl.scan_parquet(source.path)
    if source.format == "ndjson":
        # Its JSON reader has no decimals.
        amounts = [name for name, kind in schema.items() if kind == MONEY]
        floats = schema | dict.fromkeys(amounts, pl.Float64())
        rows = pl.scan_ndjson(source.path, schema=floats)
        return rows.with_columns(col(amounts).cast(MONEY))
    if source.format == "tsv":
        return pl.scan_csv(source.path, schema=schema, separator="\t", quote_char=None)
    return pl.scan_csv(source.path, schema=schema)


def write(rows: LazyFrame, file: str = "totals.csv", *, ordered: bool = False) -> None:
    """Run the query into a CSV file."""
    rows.sink_csv(
        f"out/{file}",
        datetime_format="%Y-%m-%d %H:%M:%S",
        maintain_order=ordered,
        engine="streaming",
    )


def money(amount: pl.Expr) -> pl.Expr:
    """Round as Runnel and SQL do."""
    return amount.round(2, mode="half_away_from_zero").cast(MONEY)


def exact(name: str, places: int) -> pl.Expr:
    """Widen a factor, since a product keeps only the places of its wider one."""
    return col(name).cast(pl.Decimal(38, places))


def _order_totals(orders: LazyFrame, items: LazyFrame) -> LazyFrame:
    totals = items.group_by("order_id").agg(
        total_value=VALUE.sum(),
        min_price=col("price").min(),
        max_price=col("price").max(),
        item_count=pl.len().cast(pl.Int64),
    )
    return (
        orders.select("order_id", "order_purchase_timestamp")
        .join(totals, on="order_id", how="left")
        .with_columns(
            col("total_value", "min_price", "max_price").fill_null(0).cast(MONEY),
            col("item_count").fill_null(0),
        )
    )


def orders_csv(orders: LazyFrame, items: LazyFrame) -> None:
    """Total each order's items."""
    write(_order_totals(orders, items))


def orders_parquet(orders: LazyFrame, items: LazyFrame) -> None:
    """Total each order's items, into Parquet."""
    _order_totals(orders, items).sink_parquet(
        "out/totals.parquet", compression="snappy", maintain_order=False
    )


def accounts_paid(accounts: LazyFrame, payments: LazyFrame) -> None:
    """Total each account's payments, on a key of two columns."""
    key = ["account", "branch"]
    joined = accounts.join(payments, on=key, how="left")
    write(
        joined.group_by(key).agg(
            paid=col("amount").sum(), payments=col("amount").count()
        )
    )


def towns_sold(towns: LazyFrame, sales: LazyFrame) -> None:
    """Total each town's sales, before the join since the towns are few."""
    amount = col("amount")
    totals = sales.group_by("town").agg(
        sold=amount.sum(), largest=amount.max(), sales=pl.len()
    )
    write(towns.join(totals, on="town", how="left"))


def tags_job(tags: LazyFrame, products: LazyFrame) -> None:
    """Total the products that meet each criterion."""
    criteria = json.loads(Path("in/tests.json").read_bytes())
    flags = products.select(
        "price",
        *(
            pl.all_horizontal(
                col(test["field"]).str.contains(test["pattern"])
                if "pattern" in test
                else col(test["field"]) > test["above"]
                for test in tests
            ).alias(tag)
            for tag, tests in criteria.items()
        ),
    )
    prices = {tag: pl.when(tag).then("price") for tag in criteria}
    totals = flags.select(
        pl.struct(
            total_price=price.sum(),
            min_price=price.min(),
            max_price=price.max(),
            product_count=price.count(),
        ).alias(tag)
        for tag, price in prices.items()
    ).unpivot(variable_name="tag")
    rows = tags.join(totals.unnest("value"), on="tag", how="left")
    amounts = col("total_price", "min_price", "max_price").fill_null(0).cast(MONEY)
    write(rows.with_columns(amounts).sort("tag"), ordered=True)


def chain(items: LazyFrame, **small: LazyFrame) -> None:
    """Describe each item by five small tables, and total them."""
    described = (
        items.with_columns(
            day=col("shipping_limit_date").dt.date(),
            band=col("price").floor().cast(pl.Int64),
        )
        .join(small["sellers"], on="seller_id")
        .join(small["states"], on="state")
        .join(small["regions"], on="region")
        .join(small["calendar"], on="day")
        .join(small["bands"], on="band")
    )
    fees = money((exact("price", 4) * col("commission")).sum())
    write(
        described.group_by("manager", "season", "segment").agg(
            items=pl.len(), fees=fees
        )
    )


def lookup_large(orders: LazyFrame, items: LazyFrame) -> None:
    """Give each item its order's customer and status."""
    rows = items.join(orders, on="order_id")
    write(
        rows.select(
            "order_id", "order_item_id", "price", "customer_id", "order_status"
        ),
        "pairs.csv",
    )


def group_few(items: LazyFrame) -> None:
    """Total the items in 100 groups."""
    band = (col("freight_value") * 100).cast(pl.Int64) % 100
    write(
        items.group_by(band=band).agg(
            items=pl.len(), total=VALUE.sum(), dearest=col("price").max()
        )
    )


def group_many(payments: LazyFrame) -> None:
    """Total each account's payments."""
    amount = col("amount")
    write(
        payments.group_by("account").agg(
            payments=pl.len(), total=amount.sum(), largest=amount.max()
        )
    )


def distinct(items: LazyFrame) -> None:
    """Keep one item of each order."""
    write(
        items.unique("order_id").select("order_id", "shipping_limit_date"), "limits.csv"
    )


def sort(items: LazyFrame) -> None:
    """Sort all the items."""
    rows = items.sort("order_id", "order_item_id", descending=[False, True])
    write(rows, "sorted.csv", ordered=True)


def expressions(shipments: LazyFrame) -> None:
    """Derive amounts, texts and dates for each row, and total them."""
    gross = exact("unit_price", 5) * col("quantity")
    bulk = col("quantity") >= 10
    net = money(pl.when(bulk).then(gross * Decimal("0.925")).otherwise(gross))
    name = col("recipient").str.split_exact(" ", 1).struct
    rows = shipments.select(
        net=net,
        tax=money(gross * Decimal("0.19")),
        label=pl.concat_str(
            name[1].str.to_uppercase(),
            pl.lit(" "),
            col("recipient").str.slice(0, 1),
            pl.lit(". "),
            col("shipment_id").cast(pl.String).str.zfill(9),
        ),
        due=col("shipped_at").dt.date().dt.offset_by("1mo"),
        month=col("shipped_at").dt.strftime("%Y-%m"),
        weekend=col("shipped_at").dt.weekday() > 5,
        vowels=col("recipient").str.contains("ar", literal=True),
    )
    write(
        rows.group_by("month", "weekend", "vowels").agg(
            col("net", "tax").sum(), col("label", "due").max()
        )
    )


def baskets_job(orders: LazyFrame, items: LazyFrame) -> None:
    """Score each order's prices, joined as text, in Python."""
    import baskets  # Other jobs should not pay for loading Arrow.

    joined = items.group_by("order_id").agg(
        basket=col("price").cast(pl.String).str.join(" ")
    )
    score = col("basket").map_batches(
        lambda texts: pl.Series(baskets.score_all(texts.to_arrow())),
        pl.Int64,
        is_elementwise=True,
    )
    write(orders.join(joined, on="order_id").select("order_id", score=score))


def item_totals(items: LazyFrame) -> None:
    """Sum up all the items."""
    write(
        items.select(
            items=pl.len(),
            numbers=col("order_item_id").sum(),
            total=VALUE.sum(),
            last_seller=col("seller_id").max(),
            last_day=col("shipping_limit_date").max().dt.date(),
        )
    )


def wide(survey: LazyFrame) -> None:
    """Total every tenth column that is a number."""
    numbers = [f"c{n:03}" for n in range(0, 300, 10) if n % 3 != 2]
    write(survey.group_by("c002").agg(col(numbers).sum()))


def tpch_q1(lineitem: LazyFrame) -> None:
    """Report prices by status."""
    discounted = exact("l_extendedprice", 6) * (1 - col("l_discount"))
    rows = (
        lineitem.filter(col("l_shipdate") <= date(1998, 9, 2))
        .group_by("l_returnflag", "l_linestatus")
        .agg(
            sum_qty=col("l_quantity").sum(),
            sum_base_price=col("l_extendedprice").sum(),
            sum_disc_price=money(discounted.sum()),
            sum_charge=money((discounted * (1 + col("l_tax"))).sum()),
            avg_qty=money(col("l_quantity").mean()),
            avg_price=money(col("l_extendedprice").mean()),
            avg_disc=money(col("l_discount").mean()),
            count_order=pl.len(),
        )
    )
    write(rows.sort("l_returnflag", "l_linestatus"), ordered=True)


def tpch_q3(customer: LazyFrame, purchases: LazyFrame, lineitem: LazyFrame) -> None:
    """List the ten unshipped orders of most value."""
    day = date(1995, 3, 15)
    rows = (
        customer.filter(col("c_mktsegment") == "BUILDING")
        .join(
            purchases.filter(col("o_orderdate") < day),
            left_on="c_custkey",
            right_on="o_custkey",
        )
        .join(
            lineitem.filter(col("l_shipdate") > day),
            left_on="o_orderkey",
            right_on="l_orderkey",
        )
        .group_by("o_orderkey", "o_orderdate", "o_shippriority")
        .agg(revenue=(exact("l_extendedprice", 4) * (1 - col("l_discount"))).sum())
        .sort("revenue", "o_orderdate", descending=[True, False])
    )
    write(rows.head(10), ordered=True)


def tpch_q6(lineitem: LazyFrame) -> None:
    """Forecast the revenue of dropping some discounts."""
    rows = lineitem.filter(
        col("l_shipdate").is_between(date(1994, 1, 1), date(1995, 1, 1), closed="left"),
        col("l_discount").is_between(Decimal("0.05"), Decimal("0.07")),
        col("l_quantity") < 24,
    )
    write(rows.select(revenue=(exact("l_extendedprice", 4) * col("l_discount")).sum()))


if __name__ == "__main__":
    began = time.perf_counter()  # Python's start-up is not Polars'.
    globals()[sys.argv[1]](
        **{each.name: scan(each) for each in sources.parse(sys.argv[2])}
    )
    sys.stdout.write(f"seconds={time.perf_counter() - began}\n")
