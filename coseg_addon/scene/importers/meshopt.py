"""The codecs of glTF's EXT_meshopt_compression, from its specification. Blender has none."""

from collections.abc import Iterator

import numpy as np

_MOST_GROWTH = 2048  # no valid stream holds more bytes than this in each of its own


def decode(data: bytes, count: int, stride: int, mode: str, kind: str) -> bytes:
    """`kind` is the filter."""
    if data[0] != {"ATTRIBUTES": 0xA0, "TRIANGLES": 0xE1, "INDICES": 0xD1}[mode]:
        raise ValueError("its meshopt compression is of a newer version")
    if count * stride > _MOST_GROWTH * len(data):
        raise ValueError("its compressed data is cut short")
    if mode == "ATTRIBUTES":
        return _unfiltered(_attributes(data, count, stride), kind).tobytes()
    indices = _triangles(data, count // 3) if mode == "TRIANGLES" else _indices(data, count)
    return np.array(indices, np.int64).astype(f"<u{stride}").tobytes()


def _attributes(data: bytes, count: int, stride: int) -> np.ndarray:
    """Bytes (count, stride), stored as differences in groups of 16 that take 0, 2, 4 or 8 bits."""
    raw = np.frombuffer(data + bytes(32), np.uint8)
    fields = {
        bits: raw[:, None] >> np.arange(8 - bits, -1, -bits, np.uint8) & (2**bits - 1)
        for bits in (2, 4)
    }
    # A field of all ones stands for a whole byte after its group.
    escapes = {
        bits: (own == 2**bits - 1).sum(axis=1, dtype=np.uint8).tobytes()
        for bits, own in fields.items()
    }
    block, at, groups = min(8192 // stride & ~15, 256), 1, []
    for first in range(0, count, block):
        rows = range(first, min(first + block, count), 16)
        for column in range(stride):
            header, at = at, at + (len(rows) + 3) // 4
            for number, row in enumerate(rows):
                if bits := (0, 2, 4, 8)[data[header + number // 4] >> 2 * (number % 4) & 3]:
                    groups.append((bits, at, row, column))
                    at += 2 * bits + (sum(escapes[bits][at : at + 2 * bits]) if bits < 8 else 0)
    steps, table = np.zeros((count + 15, stride), np.uint8), np.array(groups, int).reshape(-1, 4)
    for bits in (2, 4, 8):
        _, starts, tops, columns = table[table[:, 0] == bits].T[:, :, None]
        values = (fields.get(bits, raw))[starts + np.arange(2 * bits)].reshape(-1, 16)
        if bits < 8:
            escaped = values == 2**bits - 1
            values = np.where(escaped, raw[starts + 2 * bits + escaped.cumsum(axis=1) - 1], values)
        steps[tops + np.arange(16), columns] = values
    signed = (steps >> 1) ^ (steps & 1) * np.uint8(255)
    return signed[:count].cumsum(axis=0, dtype=np.uint8) + np.frombuffer(data[-stride:], np.uint8)


def _unfiltered(rows: np.ndarray, kind: str) -> np.ndarray:
    if kind == "EXPONENTIAL":
        packed = rows.view("<i4")
        return np.ldexp(packed << 8 >> 8, packed >> 24).astype("<f4")
    if kind == "NONE":
        return rows
    packed = rows.view(f"<i{rows.shape[1] // 4}")
    values, one = packed.astype(float), np.iinfo(packed.dtype).max
    if kind == "OCTAHEDRAL":
        flat = values[:, :2] / values[:, 2:3]
        height = 1 - np.abs(flat).sum(axis=1, keepdims=True)
        normals = np.c_[flat - np.copysign(np.maximum(-height, 0), flat), height]
        packed[:, :3] = np.rint(normals / np.linalg.norm(normals, axis=1, keepdims=True) * one)
    else:
        small = values[:, :3] / (packed[:, 3:] | 3) / np.sqrt(2)
        turn = np.c_[np.sqrt(np.maximum(1 - (small**2).sum(axis=1), 0)), small]
        np.put_along_axis(packed, (packed[:, 3:] + np.arange(4)) & 3, np.rint(turn * one), axis=1)
    return packed


def _number(stream: Iterator[int]) -> int:
    value = shift = 0
    while (byte := next(stream)) > 127:
        value, shift = value | (byte & 127) << shift, shift + 7
    return value | byte << shift


def _signed(value: int) -> int:
    return (value >> 1) ^ -(value & 1)


def _indices(data: bytes, count: int) -> list[int]:
    stream, last, indices = iter(data[1:]), [0, 0], []
    for _ in range(count):
        value = _number(stream)
        last[value & 1] += _signed(value >> 1)
        indices.append(last[value & 1])
    return indices


def _triangles(data: bytes, count: int) -> list[int]:
    """Each is coded by recent edges and vertices, the next new vertex, or a step from the last."""
    stream, table = iter(data[1 + count :]), data[-16:]
    edges, recent, indices, new, last = [(0, 0)] * 16, [0] * 16, [], 0, 0

    def corner(code: int) -> int:
        nonlocal new, last
        if code == 0:
            new += 1
            return new - 1
        if code == 15:
            last += _signed(_number(stream))
            return last
        return recent[-code]

    for code in data[1 : 1 + count]:
        high, low = divmod(code, 16)
        if high < 15:
            a, b = edges[-1 - high]
            last += {13: -1, 14: 1}.get(low, 0)
            c = recent[-1 - low] if 0 < low < 13 else last if low in (13, 14) else corner(low)
            recent += [] if 0 < low < 13 else [c]
        else:
            others = table[low] if low < 14 else next(stream)
            new *= bool(low < 14 or others)
            codes = 15 * (low == 15), *divmod(others, 16)
            a, b, c = corners = [corner(own) for own in codes]
            recent += [v for v, own in zip(corners, codes, strict=True) if own in (0, 15)]
            edges.append((b, a))
        edges += [(c, b), (a, c)]
        indices += [a, b, c]
    return indices
