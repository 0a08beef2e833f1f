"""Between NumPy and Arrow by way of buffers. pyarrow's own conversions import pandas wherever it is installed,
which would cost each process as long as a short run takes."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa


def _dtype(kind: pa.DataType) -> np.dtype | None:
    is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind)
    return (
        np.dtype({"float": "float32", "halffloat": "half"}.get(str(kind), str(kind))) if is_number else None
    )


def _bits(flags: np.ndarray) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def from_numpy(values: np.ndarray, kind: pa.DataType) -> pa.Array:
    """NaN becomes null.

    >>> from_numpy(np.array([1.0, np.nan]), pa.float64()).to_pylist()
    [1.0, None]
    """
    if values.dtype == bool and kind == pa.bool_():
        return pa.Array.from_buffers(kind, len(values), [None, _bits(values)])
    if (dtype := _dtype(kind)) is None or values.dtype != dtype:
        return pa.array(values, kind, from_pandas=True)
    validity = _bits(~gaps) if dtype.kind == "f" and (gaps := np.isnan(values)).any() else None
    return pa.Array.from_buffers(kind, len(values), [validity, pa.py_buffer(np.ascontiguousarray(values))])


def from_integers(values: Sequence[int] | np.ndarray, kind: str = "int64") -> pa.Array:
    return from_numpy(np.asarray(values, kind), pa.type_for_alias(kind))


def from_texts(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode(errors="backslashreplace") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(texts), buffers)


def to_numpy(array: pa.Array) -> np.ndarray:
    """Null becomes NaN.

    >>> to_numpy(pa.array([7, 1, None])[1:])
    array([ 1., nan])
    """
    if pa.types.is_boolean(array.type) and array.null_count:
        array = array.cast(pa.float64())
    if (dtype := _dtype(array.type)) is None or not len(array):
        return array.to_numpy(zero_copy_only=False)
    (validity, data), end = array.buffers(), array.offset + len(array)
    values = np.frombuffer(data, dtype, end)
    if array.null_count:
        values = np.where(
            np.unpackbits(np.frombuffer(validity, np.uint8), count=end, bitorder="little"), values, np.nan
        )
    return values[array.offset :]
