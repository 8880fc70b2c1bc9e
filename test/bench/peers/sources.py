"""The columns of the generated files, in Runnel's types, for every peer."""

from dataclasses import dataclass

_ITEMS = {
    "order_id": "string",
    "order_item_id": "int",
    "product_id": "string",
    "seller_id": "string",
    "shipping_limit_date": "datetime",
    "price": "decimal2",
    "freight_value": "decimal2",
}
_ORDERS = {
    "order_id": "string",
    "customer_id": "string",
    "order_status": "string",
    "order_purchase_timestamp": "datetime",
    "order_approved_at": "datetime",
    "order_delivered_carrier_date": "datetime",
    "order_delivered_customer_date": "datetime",
    "order_estimated_delivery_date": "datetime",
}
_WIDE_TYPES = ("int", "decimal2", "string")

_SCHEMAS = {
    "items": _ITEMS,
    "orders": _ORDERS,
    "products": {
        "product_id": "int",
        "name": "string",
        "category_tree": "string",
        "price": "decimal2",
        "specification": "string",
    },
    "tags": {"tag": "string"},
    "sellers": {"seller_id": "string", "state": "string", "commission": "decimal2"},
    "states": {"state": "string", "region": "string"},
    "calendar": {"day": "date", "season": "string"},
    "bands": {"band": "int", "segment": "string"},
    "regions": {"region": "string", "manager": "string"},
    "accounts": {"account": "int", "branch": "string", "opened": "date"},
    "towns": {"town": "string"},
    "sales": {"town": "string", "sold_at": "datetime", "amount": "decimal2"},
    "payments": {
        "account": "int",
        "branch": "string",
        "paid_at": "datetime",
        "amount": "decimal2",
    },
    "shipments": {
        "shipment_id": "int",
        "recipient": "string",
        "quantity": "int",
        "unit_price": "decimal2",
        "weight": "float",
        "shipped_at": "datetime",
    },
    "survey": {f"c{n:03}": _WIDE_TYPES[n % 3] for n in range(300)},
    "lineitem": {
        "l_orderkey": "int",
        "l_partkey": "int",
        "l_suppkey": "int",
        "l_linenumber": "int",
        "l_quantity": "decimal2",
        "l_extendedprice": "decimal2",
        "l_discount": "decimal2",
        "l_tax": "decimal2",
        "l_returnflag": "string",
        "l_linestatus": "string",
        "l_shipdate": "date",
        "l_commitdate": "date",
        "l_receiptdate": "date",
        "l_shipinstruct": "string",
        "l_shipmode": "string",
        "l_comment": "string",
    },
    "purchases": {
        "o_orderkey": "int",
        "o_custkey": "int",
        "o_orderstatus": "string",
        "o_totalprice": "decimal2",
        "o_orderdate": "date",
        "o_orderpriority": "string",
        "o_clerk": "string",
        "o_shippriority": "int",
        "o_comment": "string",
    },
    "customer": {
        "c_custkey": "int",
        "c_name": "string",
        "c_address": "string",
        "c_nationkey": "int",
        "c_phone": "string",
        "c_acctbal": "decimal2",
        "c_mktsegment": "string",
        "c_comment": "string",
    },
}


@dataclass(frozen=True)
class Source:
    """A file, or a pattern of files, that a job reads as the view NAME_file."""

    name: str
    path: str

    @property
    def columns(self) -> dict[str, str]:
        """Return each column's type."""
        return _SCHEMAS[self.name]

    @property
    def format(self) -> str:
        """Return csv, tsv, ndjson or parquet."""
        return self.path.split(".")[1]


def parse(sources: str) -> list[Source]:
    """Read NAME=FILE,NAME=FILE, where the files are in the folder in."""
    pairs = (source.split("=") for source in sources.split(",") if source)
    return [Source(name, f"in/{file}") for name, file in pairs]
