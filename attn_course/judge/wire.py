"""Encode plain data as JSON, for talking to a worker. Unlike pickle, reading it runs nothing.

The worker loads this file by itself, so it imports nothing from the project.
"""

import base64
import json
import re
import traceback
from collections.abc import Iterator, MappingView
from itertools import islice
from typing import Any

import numpy as np

MAX_MESSAGE = 16 * 2**20
MAX_ITEMS = 100_000  # of an iterator, which may be endless
_LAZY_MODULES = ("builtins", "itertools")
_DTYPE = re.compile(r"[<|](b1|[iu][1248]|f[248]|c8|c16|U[1-9]\d{0,4})")
_COLLECTIONS: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset}


class NotPlain(Exception):
    """A value that cannot cross between processes."""


def dumps(message: Any) -> bytes:
    """Return a message as one line of JSON, or raise NotPlain."""
    try:
        line = json.dumps(_encode(message)).encode()
    except RecursionError:
        raise NotPlain("a value that contains itself") from None
    if len(line) >= MAX_MESSAGE:
        raise NotPlain(f"more than {MAX_MESSAGE // 2**20} MB")
    return line + b"\n"


def loads(line: bytes) -> Any:
    """Return the message in a line, or raise ValueError if `dumps` could not have written it."""
    try:
        return json.loads(line, object_hook=_decode)
    except (TypeError, KeyError, RecursionError, OverflowError) as error:
        raise ValueError("not a message") from error


def _encode(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return {"scalar" if isinstance(value, np.generic) else "array": _pack(np.asarray(value))}
    if isinstance(value, int) and value.bit_length() > 64:
        return {"int": hex(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return [_encode(item) for item in value]
    if isinstance(value, dict):
        return {"dict": [[_encode(key), _encode(item)] for key, item in value.items()]}
    if isinstance(value, complex):
        return {"complex": [value.real, value.imag]}
    if isinstance(value, bytes):
        return {"bytes": base64.b64encode(value).decode()}
    if isinstance(value, range):
        return {"range": [value.start, value.stop, value.step]}
    for tag, kind in _COLLECTIONS.items():
        if isinstance(value, kind):
            return {tag: [_encode(item) for item in value]}
    if isinstance(value, Iterator | MappingView) and type(value).__module__ in _LAZY_MODULES:
        return {"iterator": [_encode(item) for item in _drain(value)]}
    raise NotPlain(type(value).__name__)


def _drain(lazy: Any) -> list[Any]:
    """Return the items of a generator or its like, which may stand where a list is expected."""
    try:
        items = list(islice(lazy, MAX_ITEMS))
    except Exception as error:
        raise NotPlain(f"{type(lazy).__name__} ({type(error).__name__})") from None
    if len(items) == MAX_ITEMS:
        raise NotPlain(f"{type(lazy).__name__} (≥ {MAX_ITEMS})")
    return items


def _pack(array: Any) -> list[Any]:
    if array.nbytes >= MAX_MESSAGE:
        raise NotPlain(f"more than {MAX_MESSAGE // 2**20} MB")
    if array.dtype == np.longdouble:
        array = array.astype(np.float64)
    if not _DTYPE.fullmatch(array.dtype.str):
        raise NotPlain(f"an array of {array.dtype}")
    return [array.dtype.str, array.shape, base64.b64encode(array.tobytes()).decode()]


def _decode(tagged: dict[str, Any]) -> Any:
    ((tag, body),) = tagged.items()
    if tag in ("array", "scalar"):
        dtype, shape, data = body
        if not _DTYPE.fullmatch(dtype):
            raise ValueError("not a plain dtype")
        if max(shape, default=0) > MAX_MESSAGE:
            raise ValueError("an empty array that is endless to loop over")
        array = np.frombuffer(base64.b64decode(data), dtype).reshape(shape).copy()
        return array if tag == "array" else array[()]
    if tag == "int":
        return int(body, 16)
    if tag == "bytes":
        return base64.b64decode(body)
    if tag == "complex":
        return complex(*body)
    if tag == "range" and len(range(*body)) <= MAX_MESSAGE:
        return range(*body)
    return {"dict": dict, "iterator": iter, **_COLLECTIONS}[tag](body)


def error_detail(error: BaseException) -> str:
    """Return an error's message, and the deepest line of the student's code that led to it."""
    frames = traceback.extract_tb(error.__traceback__)[1:]
    own = [f for f in frames if f.filename == frames[0].filename or f.filename.startswith("<<")]
    text = str(error)[:500]
    if own and own[-1].line:
        place = own[-1].filename.strip("<>") if own[-1].filename.startswith("<<") else own[-1].name
        text += f"\n{place}:{own[-1].lineno}:  {own[-1].line[:200]}"
    return text
