"""Records as flat, named arrays, which a file can hold without pickle."""

from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin

import numpy as np
from scipy import sparse

Record = TypeVar("Record")
Arrays = dict[str, np.ndarray]
_OF_A_MATRIX = ("data", "indices", "indptr", "shape")


def pack(record: Any, name: str) -> Arrays:
    """Of a dataclass, dictionary, tuple, sparse matrix, array, number or None."""
    members: dict[Any, Any]
    if is_dataclass(record):
        members = {field.name: getattr(record, field.name) for field in fields(record)}
    elif isinstance(record, sparse.csr_matrix):
        return {f"{name}.{own}": np.asarray(getattr(record, own)) for own in _OF_A_MATRIX}
    elif isinstance(record, dict | tuple):
        members = record if isinstance(record, dict) else dict(enumerate(record))
    else:
        return {} if record is None else {name: np.asarray(record)}
    return {k: v for key, own in members.items() for k, v in pack(own, f"{name}.{key}").items()}


def unpack(kind: type[Record], arrays: Arrays, name: str) -> Record:
    def value(kind: Any, name: str) -> Any:
        if kind is np.ndarray:
            return arrays[name]
        below = (key[len(name) + 1 :] for key in arrays if key.startswith(f"{name}."))
        members = dict.fromkeys(key.partition(".")[0] for key in below)
        if get_origin(kind) is UnionType:
            return value(get_args(kind)[0], name) if members or name in arrays else None
        if get_origin(kind) is dict:
            return {key: value(get_args(kind)[1], f"{name}.{key}") for key in members}
        if get_origin(kind) is tuple:
            return tuple(value(get_args(kind)[0], f"{name}.{key}") for key in members)
        if kind is sparse.csr_matrix:
            *entries, size = (arrays[f"{name}.{own}"] for own in _OF_A_MATRIX)
            return sparse.csr_matrix(tuple(entries), tuple(size))
        if isinstance(kind, type) and is_dataclass(kind):
            return kind(*(value(field.type, f"{name}.{field.name}") for field in fields(kind)))
        return kind(arrays[name])

    return value(kind, name)
