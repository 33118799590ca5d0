"""Stores frozen values as plain JSON, and checks their types on loading. Nothing is pickled."""

from functools import cache
from hashlib import sha256
from io import BytesIO
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
import numpy as np

from qa_anomaly.errors import DamagedError
from qa_anomaly.project.storage.document_types import document_type, from_document, to_document

if TYPE_CHECKING:
    import polars as pl

T = TypeVar("T")


class _Array(msgspec.Struct):
    shape: tuple[int, ...]
    float64: bytes  # little-endian, so that every bit survives


def _plain(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray):
        return _Array(value.shape, value.astype("<f8").tobytes())
    raise NotImplementedError(type(value))


def _array(_: type, value: object) -> object:
    stored = msgspec.convert(value, _Array)
    return np.frombuffer(stored.float64, "<f8").reshape(stored.shape)


_ENCODER = msgspec.json.Encoder(enc_hook=_plain)


@cache
def _decoder(kind: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(document_type(kind), dec_hook=_array)


def dump(value: object) -> str:
    return _ENCODER.encode(to_document(value)).decode()


def load(kind: type[T], document: str) -> T:
    try:
        value: T = from_document(_decoder(kind).decode(document))  # type: ignore[arg-type]
    except (msgspec.DecodeError, TypeError, ValueError, ArithmeticError, RecursionError) as error:
        raise DamagedError(f"a stored {kind.__name__} is not valid ({error})") from error
    return value


def dump_frame(frame: "pl.DataFrame") -> bytes:
    buffer = BytesIO()
    frame.write_parquet(buffer, statistics=False)
    return buffer.getvalue()


def load_frame(parquet: bytes) -> "pl.DataFrame":
    import polars as pl

    try:
        return pl.read_parquet(parquet)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, TypeError) as error:
        raise DamagedError("a stored table cannot be read") from error


def checksum(*parts: bytes | str) -> str:
    digest = sha256()
    for part in parts:
        digest.update(part if isinstance(part, bytes) else str(part).encode())
    return digest.hexdigest()[:32]
