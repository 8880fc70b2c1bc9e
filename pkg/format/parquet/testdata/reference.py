"""Writes and reads Parquet with pyarrow and DuckDB, for the Go tests to compare with.

reference.py generate FOLDER   write files in many encodings
reference.py read FILE...      print the columns as pyarrow reads them
reference.py verify FILE...    the same, once DuckDB and the statistics agree with them
"""

import json
import math
import random
import struct
import sys
import uuid
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa  # type: ignore[import-untyped, unused-ignore]
import pyarrow.parquet as pq  # type: ignore[import-untyped, unused-ignore]

ROWS = 4500
UNITS_PER_MILLISECOND = {"ms": 1, "us": 10**3, "ns": 10**6}
LONGEST_EXACT_BOUND = 1024


def float_text(value: float) -> str:
    return "NaN" if math.isnan(value) else struct.pack(">d", value).hex()


def decimal_text(value: Decimal) -> str:
    text = f"{value:f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def bytes_text(value: bytes) -> str:
    try:
        return value.decode()
    except UnicodeDecodeError:
        return "\\x" + value.hex()


def json_text(value: Any, t: Any) -> str:
    """Spells a nested value as compact JSON, with a map as an object."""
    if value is None:
        return "null"
    if pa.types.is_map(t):
        pairs = [(str(key), json_text(item, t.item_type)) for key, item in value]
    elif pa.types.is_struct(t):
        pairs = [(part.name, json_text(value[part.name], part.type)) for part in t]
    elif pa.types.is_list(t):
        return "[" + ",".join(json_text(item, t.value_type) for item in value) + "]"
    elif pa.types.is_decimal(t):
        return f"{value:f}"
    else:
        return json.dumps(value, ensure_ascii=False).removesuffix(".0")
    members = (f"{json_text(key, pa.string())}:{item}" for key, item in pairs)
    return "{" + ",".join(members) + "}"


def texts(array: Any) -> tuple[str, list[str | None]] | None:
    """Returns the kind and the values as the Go tests spell them, if there is such a kind."""
    types, t = pa.types, array.type

    def spell(values: Any, text: Callable[[Any], str]) -> list[str | None]:
        return [None if value is None else text(value) for value in values.to_pylist()]

    if types.is_string(t) or types.is_large_string(t) or t == pa.uuid():
        return "string", spell(array, str)
    if types.is_binary(t):
        return "string", spell(array, bytes_text)
    if types.is_nested(t):
        return "string", spell(array, lambda value: json_text(value, t))
    if types.is_boolean(t):
        return "bool", spell(array, lambda value: str(int(value)))
    if types.is_integer(t):
        return "int", spell(array, str)
    if types.is_floating(t):
        return "float", spell(array, float_text)
    if types.is_decimal(t):
        return "decimal", spell(array, decimal_text)
    if types.is_date32(t):
        return "date", spell(array.cast(pa.int32()), lambda d: str(d * 86400000))
    if types.is_timestamp(t):
        units = UNITS_PER_MILLISECOND[t.unit]
        return "datetime", spell(array.cast(pa.int64()), lambda n: str(n // units))
    return None


def read(path: str) -> list[dict[str, Any]]:
    file = pq.ParquetFile(
        path, coerce_int96_timestamp_unit="ms", page_checksum_verification=True
    )
    # pyarrow refuses the 33-bit deltas that DuckDB gives 32-bit integers.
    by_duckdb = path.endswith("duckdb_v2.parquet")
    table = duckdb.read_parquet(path).to_arrow_table() if by_duckdb else file.read()
    return [
        {"name": name, "arrow": str(array.type), "kind": found[0], "values": found[1]}
        for name, array in zip(table.column_names, table.columns, strict=True)
        if (found := texts(array))
    ]


def verify_bounds(statistics: Any, array: Any) -> None:
    assert statistics.null_count == array.null_count
    if pa.types.is_timestamp(array.type):
        array = array.cast(pa.int64())
    values = [value for value in array.to_pylist() if value is not None]
    has_nan = any(isinstance(value, float) and math.isnan(value) for value in values)
    assert statistics.has_min_max == (bool(values) and not has_nan)
    if not statistics.has_min_max:
        return
    if pa.types.is_int64(array.type):
        low, high = statistics.min_raw, statistics.max_raw
    else:
        low, high = statistics.min, statistics.max
    assert low <= min(values) and high >= max(values)
    for bound, value in (low, min(values)), (high, max(values)):
        assert bound == value or len(value.encode()) > LONGEST_EXACT_BOUND
    if isinstance(low, float):
        assert low != 0 or math.copysign(1, low) < 0
        assert high != 0 or math.copysign(1, high) > 0


def verify_filters(path: str, table: Any) -> None:
    """Checks that no row is lost when DuckDB skips row groups by their statistics."""
    database = duckdb.connect()
    database.execute("create table whole as from read_parquet(?)", [path])
    for name in table.column_names:
        for extreme, test in ("min", "<="), ("max", ">="), ("max", "="):
            query = f'select {extreme}("{name}")::varchar from whole'
            [(bound,)] = database.execute(query).fetchall()
            if bound is None:
                continue
            literal = bound.replace("'", "''")
            counts = [
                database.execute(
                    f"select count(*) from {source} where \"{name}\" {test} '{literal}'"
                ).fetchall()
                for source in ("whole", f"read_parquet('{path}')")
            ]
            assert counts[0] == counts[1], (name, test, bound, counts)


def verify(path: str) -> list[dict[str, Any]]:
    columns, file = read(path), pq.ParquetFile(path)
    table = duckdb.read_parquet(path).to_arrow_table()
    assert table.column_names == [column["name"] for column in columns]
    for column, array in zip(columns, table.columns, strict=True):
        assert texts(array) == (column["kind"], column["values"]), column["name"]
    for group in range(file.num_row_groups):
        for i, array in enumerate(file.read_row_group(group).columns):
            assert file.schema_arrow.field(i).nullable
            verify_bounds(file.metadata.row_group(group).column(i).statistics, array)
    verify_filters(path, table)
    return columns


def sample_table() -> Any:
    rng = random.Random(1)

    def signed(bits: int) -> Callable[[], int]:
        return lambda: rng.getrandbits(bits) - 2 ** (bits - 1)

    def decimals(digits: int, scale: int) -> Callable[[], Decimal]:
        return lambda: Decimal(f"{rng.randrange(1 - 10**digits, 10**digits)}e-{scale}")

    def text() -> str:
        return "item " * rng.randrange(3) + "".join(
            rng.choices("abé€😀", k=rng.randrange(20))
        )

    def some(make: Callable[[], Any]) -> list[Any]:
        return [None if rng.random() < 0.2 else make() for _ in range(rng.randrange(4))]

    def line() -> dict[str, Any]:
        return {"price": decimals(30, 20)(), "notes": some(lambda: text() + '"\n')}

    lines = pa.struct({"price": pa.decimal128(38, 20), "notes": pa.list_(pa.string())})
    makers: dict[str, tuple[Any, Callable[[], Any]]] = {
        "text": (pa.string(), text),
        "label": (pa.string(), lambda: rng.choice(["", "red", "grün"])),
        "flag": (pa.bool_(), lambda: rng.random() < 0.3),
        "int8": (pa.int8(), signed(8)),
        "int32": (pa.int32(), signed(32)),
        "int64": (pa.int64(), signed(64)),
        "uint32": (pa.uint32(), lambda: rng.getrandbits(32)),
        "uint64": (pa.uint64(), lambda: rng.getrandbits(63)),
        "float32": (pa.float32(), rng.random),
        "float64": (pa.float64(), lambda: rng.choice([-0.0, math.nan, rng.random()])),
        "decimal9": (pa.decimal128(9, 2), decimals(9, 2)),
        "decimal18": (pa.decimal128(18, 5), decimals(18, 5)),
        "roomy": (pa.decimal128(38, 2), decimals(10, 2)),
        "wide": (pa.decimal128(38, 20), decimals(38, 20)),
        "day": (pa.date32(), signed(17)),
        "milli": (pa.timestamp("ms"), signed(43)),
        "micro": (pa.timestamp("us", "UTC"), signed(53)),
        "nano": (pa.timestamp("ns"), signed(63)),
        "half": (pa.float16(), lambda: struct.unpack("e", rng.randbytes(2))[0]),
        "id": (pa.uuid(), lambda: uuid.UUID(int=rng.getrandbits(128)).bytes),
        "bytes": (pa.binary(), lambda: rng.randbytes(rng.randrange(4))),
        "grid": (pa.list_(pa.list_(pa.int32())), lambda: some(lambda: some(signed(9)))),
        "lines": (pa.list_(lines), lambda: some(line)),
        "map": (pa.map_(pa.int32(), lines), lambda: list(enumerate(some(line)))),
    }
    columns = {
        name: pa.array([None if rng.random() < 0.1 else make() for _ in range(ROWS)], t)
        for name, (t, make) in makers.items()
    }
    table = pa.table({"nested": [{"a": [1, None], "b": "x"}] * ROWS, **columns})
    table = table.append_column("nothing", pa.nulls(ROWS, pa.int64()))
    required = pa.field("required", pa.int64(), nullable=False)
    return table.append_column(required, [list(range(ROWS))])


def encodings(**names: str) -> dict[str, Any]:
    chosen = {name: key for key, group in names.items() for name in group.split()}
    return {"use_dictionary": False, "column_encoding": chosen}


def generate(folder: Path) -> None:
    table = sample_table()
    small_pages = {"data_page_size": 700, "write_batch_size": 37}
    variants: dict[str, dict[str, Any]] = {
        "snappy": {"write_page_checksum": True},
        "plain": {"compression": "none", "use_dictionary": False, **small_pages},
        "v2_zstd": {"compression": "zstd", "data_page_version": "2.0", **small_pages},
        "groups_gzip": {"compression": "gzip", "row_group_size": 999},
        "fallback_lz4": {
            "compression": "lz4",
            "dictionary_pagesize_limit": 500,
            **small_pages,
        },
        "spark_brotli": {
            "compression": "brotli",
            "use_deprecated_int96_timestamps": True,
            "store_decimal_as_integer": True,
        },
        "delta": encodings(
            DELTA_BINARY_PACKED="int8 int32 int64 uint32 day nano nothing required",
            DELTA_BYTE_ARRAY="text decimal9 wide",
            DELTA_LENGTH_BYTE_ARRAY="label",
            RLE="flag",
        ),
        "split": encodings(BYTE_STREAM_SPLIT="float32 float64 int32 int64 roomy"),
    }
    for name, options in variants.items():
        pq.write_table(table, folder / f"pyarrow_{name}.parquet", **options)
    database = duckdb.connect()
    # DuckDB has no 16-bit floats.
    widened = table["half"].cast(pa.float32())
    database.register("sample", table.drop(["half"]).append_column("half", widened))
    for name, clause in {
        "v1": "compression snappy",
        "v2": "compression zstd, parquet_version v2, row_group_size 2048",
    }.items():
        database.execute(f"copy sample to '{folder}/duckdb_{name}.parquet' ({clause})")


def main() -> None:
    command, *paths = sys.argv[1:]
    if command == "generate":
        generate(Path(paths[0]))
    else:
        action = {"read": read, "verify": verify}[command]
        print(json.dumps({path: action(path) for path in paths}))


if __name__ == "__main__":
    main()
