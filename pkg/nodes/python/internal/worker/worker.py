"""Runs formulas for Runnel. Needs Python 3.8 or later and nothing else.

Each message is a 4-byte length and then values in marshal format. A request is
a list: the name of a method of Worker, and its arguments. A reply is None and
the method's results, or else a list: slot, row, summary, traceback.

The user's code shares this process and may patch anything, so this module has
its own copy of the builtins and binds what it needs before that code runs.
"""

# Running the user's code, and catching whatever it raises, is this module's job.
# ruff: noqa: BLE001, S102

from __future__ import annotations
import __future__

import builtins
import faulthandler
import gc
import json
import linecache
import os
import sys
import traceback
from array import array
from collections.abc import Callable, Sequence
from contextlib import suppress
from io import StringIO
from marshal import dumps, loads
from traceback import format_exception
from types import ModuleType

# Importing typing would slow a worker's start.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO

GREETING = b"\nrunnel worker ready\n"
MARSHAL_VERSION = 2
FORMULAS = "<formulas>"
NOWHERE = -1
LONGEST_VALUE = 80
LONGEST_SUMMARY = 1000
LONGEST_TRACEBACK = 8000


class Failure(Exception):
    """A fault of the user's code, with the slot and the row that it was computing."""

    def __init__(self, slot: int, row: int, summary: str, trace: str = "") -> None:
        self.reply = [slot, row, printable(summary), printable(trace)]


def printable(text: str) -> str:
    return text.encode("utf-8", "backslashreplace").decode()


def clip(text: str, longest: int) -> str:
    if len(text) <= longest:
        return text
    return f"{text[: longest // 2]}…{text[-longest // 2 :]}"


def show(value: object, how: Callable[[object], str], longest: int) -> str:
    try:
        return clip(how(value), longest)
    except Exception:
        return "something unprintable"


def raised(error: BaseException, slot: int = NOWHERE, row: int = NOWHERE) -> Failure:
    """Describes an exception, leaving out the frames that the user did not write."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename in (__name__, FORMULAS):
        frames = frames.tb_next
    summary = f"{type(error).__name__}: {show(error, str, LONGEST_SUMMARY)}"
    trace = ""
    if frames or isinstance(error, SyntaxError):
        trace = show(
            error,
            lambda _: "".join(format_exception(type(error), error, frames)),
            LONGEST_TRACEBACK,
        )
    return Failure(slot, row, summary.rstrip(": "), trace)


def refused(value: object, slot: int, row: int, reason: str) -> Failure:
    shown = show(value, repr, LONGEST_VALUE)
    if value is not None:
        shown += f" ({type(value).__name__})"
    return Failure(slot, row, f"the result is {shown}, {reason}")


def unpack(form: str, data: Any) -> Sequence[Any]:
    if form == "list":
        return data  # type: ignore[no-any-return]
    if form == "joined":
        return data.split("\0")  # type: ignore[no-any-return]
    if form == "nullable":
        nulls, values = data
        bits = f"{int.from_bytes(nulls, 'little'):b}"[::-1]
        marked = list(unpack(*values))
        for row, bit in enumerate(bits):
            if bit == "1":
                marked[row] = None
        return marked
    return array(form, data)


def pack(values: list[Any], slot: int, kind: str, stand_ins: list[Any]) -> bytes:
    """Packs a result. One that may be null starts with a byte per row that says so."""
    nulls = b""
    for stand_in in stand_ins:
        nulls = dumps(bytes([value is None for value in values]), MARSHAL_VERSION)
        values = [stand_in if value is None else value for value in values]
    if kind == "text":
        return nulls + pack_texts(values, slot)
    return nulls + pack_numbers(values, slot, kind)


def pack_texts(values: list[Any], slot: int) -> bytes:
    """Packs strings as one bytes with NULs between, or as a list if they hold NULs."""
    with suppress(TypeError, UnicodeError):
        joined = "\0".join(values).encode()
        if joined.count(0) == len(values) - 1:
            return dumps(joined, MARSHAL_VERSION)
    for row, value in enumerate(values):
        if not isinstance(value, str):
            raise refused(value, slot, row, "but a str is needed")
        try:
            str.encode(value)
        except UnicodeError:
            raise refused(value, slot, row, "which is not valid Unicode") from None
    return dumps([str.__str__(value) for value in values], MARSHAL_VERSION)


def pack_numbers(values: list[Any], slot: int, kind: str) -> bytes:
    """Packs numbers or bools. Checking their range and rounding them is left to Go."""
    with suppress(Exception):
        packed = dumps(values, MARSHAL_VERSION)
        # Marshal refuses subclasses but takes containers, None and NumPy's scalars.
        # Any of those spoils a sum, which is far quicker than asking for each type.
        if type(sum(values)) in (int, float):
            return packed
    numbers = [plain_number(value, kind) for value in values]
    if None in numbers:
        row = numbers.index(None)
        needed = "a bool" if kind == "bool" else "a number"
        raise refused(values[row], slot, row, f"but {needed} is needed")
    return dumps(numbers, MARSHAL_VERSION)


def plain_number(value: Any, kind: str) -> float | str | None:
    """Returns an exact bool, int or float, the text of a decimal, or None."""
    if isinstance(value, bool):
        return value
    if isinstance(value, int):
        return int.__int__(value)
    if isinstance(value, float):
        return float.__float__(value)
    if is_instance(value, "decimal", "Decimal"):
        return str(sys.modules["decimal"].Decimal(value))
    if is_instance(value, "numpy", "generic"):
        if value.dtype.kind == "f":
            # A float32 has a shorter text than the float that equals it.
            return str(value) if kind == "decimal" else float(value)
        if value.dtype.kind in "biu":
            return plain_number(value.item(), kind)
    return None


def is_instance(value: object, module: str, name: str) -> bool:
    """Tests for a class without importing its module."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def as_column(result: Any, rows: int, slot: int) -> list[Any]:
    """Checks the result of a formula on whole columns."""
    if str(getattr(result, "dtype", "")) in ("bool", "int64", "float64"):
        result = result.tolist()
    ordered = hasattr(result, "__getitem__") or hasattr(result, "__next__")
    if not ordered or isinstance(result, (str, bytes, bytearray, dict)):
        raise refused(result, slot, NOWHERE, "but a list is needed")
    values = list(result)
    if len(values) != rows:
        summary = f"the result has {len(values)} values for {rows} rows"
        raise Failure(slot, NOWHERE, summary)
    return values


class Worker:
    """The user's namespace, and the formulas of the current attempt.

    Columns live in numbered slots: the inputs first, then the computed fields.
    """

    def __init__(self) -> None:
        main = sys.modules["__main__"] = ModuleType("__main__")
        self.namespace = vars(main)
        self.namespace.update(
            __builtins__=builtins, __file__="<stdin>", json=json, traceback=traceback
        )
        self.steps: list[tuple[Callable[..., Any], bool, list[int], list[int]]] = []
        self.results: list[tuple[int, str, list[Any]]] = []

    def load(self, *files: tuple[str, str]) -> list[bytes]:
        """Runs the user's files, as if they were one."""
        flags, compiled = 0, []
        for name, text in files:
            lines = StringIO(text, newline=None).readlines()
            linecache.cache[name] = (len(text), None, lines, name)
            compiled.append(compile(text, name, "exec", flags, dont_inherit=True))
            flags |= compiled[-1].co_flags & __future__.annotations.compiler_flag
        freeze = gc.freeze
        for code in compiled:
            exec(code, self.namespace)
        freeze()  # Spares every later collection a walk over large tables.
        return []

    def prepare(
        self,
        steps: list[tuple[str, bool, list[int], list[int]]],
        results: list[tuple[int, str, list[Any]]],
    ) -> list[bytes]:
        """Compiles steps, each the source of a function and the slots that it uses."""
        self.steps, self.results = [], results
        for source, whole, reads, writes in steps:
            defined: dict[str, Any] = {}
            code = compile(source, FORMULAS, "exec", dont_inherit=True)
            exec(code, self.namespace, defined)
            self.steps.append((defined["step"], whole, reads, writes))
        return []

    def compute(self, rows: int, *inputs: tuple[str, Any]) -> list[bytes]:
        """Runs the steps on some rows, and packs the results."""
        slots: dict[int, Any] = {i: unpack(*each) for i, each in enumerate(inputs)}
        for step, whole, reads, writes in self.steps:
            columns = [slots[slot] for slot in reads]
            if whole:
                slots[writes[0]] = run_on_columns(step, columns, rows, writes[0])
            else:
                slots.update(run_on_rows(step, columns or [range(rows)], writes))
        return [pack(slots[result[0]], *result) for result in self.results]


def run_on_rows(
    step: Callable[..., Any], columns: list[Any], writes: list[int]
) -> dict[int, list[Any]]:
    outputs: dict[int, list[Any]] = {slot: [] for slot in writes}
    try:
        step(zip(*columns) if len(columns) > 1 else columns[0], *outputs.values())
    except BaseException as error:
        # The first field that lacks a value for the row is the one that raised.
        slot = min(writes, key=lambda each: len(outputs[each]))
        raise raised(error, slot, len(outputs[slot])) from None
    return outputs


def run_on_columns(
    step: Callable[..., Any], columns: list[Any], rows: int, slot: int
) -> list[Any]:
    try:
        # The lists are copies, so a function is free to change them.
        return as_column(step(*map(list, columns)), rows, slot)
    except Failure:
        raise
    except BaseException as error:
        raise raised(error, slot) from None


def take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Moves the protocol out of reach: stdin becomes empty, and stdout joins stderr."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as empty:
        os.dup2(empty.fileno(), 0)
    os.dup2(2, 1)
    if sys.platform == "linux":
        import fcntl

        # With room for a whole message, neither side waits for the other to read.
        set_pipe_size, size = 1031, 1 << 19
        with suppress(OSError):
            fcntl.fcntl(requests, set_pipe_size, size)
            fcntl.fcntl(replies, set_pipe_size, size)
    return requests, replies


def answer(worker: Worker, request: bytes) -> list[bytes]:
    try:
        method, *arguments = loads(request)
        return [dumps(None, MARSHAL_VERSION), *getattr(worker, method)(*arguments)]
    except BaseException as error:
        failure = error if isinstance(error, Failure) else raised(error)
        return [dumps(failure.reply, MARSHAL_VERSION)]


def serve() -> None:
    requests, replies = take_pipes()
    faulthandler.enable()
    worker, failed = Worker(), False
    replies.write(GREETING)
    replies.flush()
    while header := requests.read(4):
        request = requests.read(int.from_bytes(header, "little"))
        if failed:  # Rows that were sent ahead of a failure must not run.
            continue
        reply = b"".join(answer(worker, request))
        failed = not reply.startswith(b"N")
        with suppress(OSError):
            os.write(2, b"\x1e")  # It tells the daemon that it has all that this request printed.
        replies.write(min(len(reply), 2**32 - 1).to_bytes(4, "little") + reply)
        replies.flush()


serve()
