"""DINOv2-small, a vision transformer, in NumPy. PyTorch would add gigabytes to the install."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Floats = NDArray[np.float32]

PATCH_SIDE = 14
_LAYERS, _HEADS, _WIDTH = 12, 6, 384
_TRAINED_GRID_SIDE = 37
_LENGTH_BYTES = 8
_PIXEL_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_PIXEL_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


class Features(NamedTuple):
    """The vectors have length 1, so the product of two says how alike they are. Patches go row by row."""

    whole: Floats
    patches: Floats
    attention: Floats
    """Each patch's share in `whole`. It is high on the main object."""


class Network:
    def __init__(self, weights: Path) -> None:
        self._weights: dict[str, Floats] = _mapped(weights)

    def features(self, picture: Image.Image) -> Features:
        """Of an RGB picture whose sides are multiples of `PATCH_SIDE`."""
        tokens = self._embed(picture)
        for number in range(_LAYERS):
            layer = f"encoder.layer.{number}"
            mixed, attention = self._attend(self._norm(tokens, f"{layer}.norm1"), f"{layer}.attention")
            tokens += mixed * self._weights[f"{layer}.layer_scale1.lambda1"]
            hidden = _gelu(self._linear(self._norm(tokens, f"{layer}.norm2"), f"{layer}.mlp.fc1"))
            tokens += self._linear(hidden, f"{layer}.mlp.fc2") * self._weights[f"{layer}.layer_scale2.lambda1"]
        tokens = self._norm(tokens, "layernorm")
        tokens /= np.linalg.norm(tokens, axis=1, keepdims=True)
        on_patches = attention[:, 0, 1:].mean(axis=0)
        return Features(tokens[0], tokens[1:], on_patches / on_patches.sum())

    def _embed(self, picture: Image.Image) -> Floats:
        """A token for the whole, then one for each patch."""
        columns, rows = picture.width // PATCH_SIDE, picture.height // PATCH_SIDE
        pixels = np.asarray(picture, np.float32) - 255 * _PIXEL_MEAN
        pixels /= 255 * _PIXEL_DEVIATION
        patches = pixels.reshape(rows, PATCH_SIDE, columns, PATCH_SIDE, 3).transpose(0, 2, 4, 1, 3)
        tokens = self._linear(patches.reshape(rows * columns, -1), "embeddings.patch_embeddings.projection")
        return np.concatenate([self._weights["embeddings.cls_token"][0], tokens]) + self._positions(columns, rows)

    def _positions(self, columns: int, rows: int) -> Floats:
        trained = self._weights["embeddings.position_embeddings"][0]
        grid = trained[1:].reshape(_TRAINED_GRID_SIDE, _TRAINED_GRID_SIDE, _WIDTH)
        resized = _bicubic(columns) @ np.tensordot(_bicubic(rows), grid, axes=1)
        return np.concatenate([trained[:1], resized.reshape(-1, _WIDTH)])

    def _attend(self, tokens: Floats, name: str) -> tuple[Floats, Floats]:
        query, key, value = (
            self._linear(tokens, f"{name}.attention.{part}").reshape(len(tokens), _HEADS, -1).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        attention = (query * (_WIDTH // _HEADS) ** -0.5) @ key.swapaxes(1, 2)
        attention -= attention.max(axis=2, keepdims=True)
        np.exp(attention, out=attention)
        attention /= attention.sum(axis=2, keepdims=True)
        mixed = (attention @ value).swapaxes(0, 1).reshape(len(tokens), _WIDTH)
        return self._linear(mixed, f"{name}.output.dense"), attention

    def _linear(self, tokens: Floats, name: str) -> Floats:
        weight = self._weights[f"{name}.weight"]
        result = tokens @ weight.reshape(len(weight), -1).T
        result += self._weights[f"{name}.bias"]
        return result

    def _norm(self, tokens: Floats, name: str) -> Floats:
        centred = tokens - tokens.mean(axis=1, keepdims=True)
        scaled: Floats = centred / np.sqrt((centred * centred).mean(axis=1, keepdims=True) + 1e-6)
        return scaled * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]


def _mapped(path: Path) -> dict[str, Floats]:
    """The tensors of a safetensors file. Its library copies them to the heap, where an idle child would keep them."""
    data = np.asarray(np.memmap(path, np.uint8, "r"))
    header_end = _LENGTH_BYTES + int.from_bytes(data[:_LENGTH_BYTES].tobytes(), "little")
    header, body = json.loads(data[_LENGTH_BYTES:header_end].tobytes()), data[header_end:]
    del header["__metadata__"]
    return {
        name: body[slice(*tensor["data_offsets"])].view("<f4").reshape(tensor["shape"])
        for name, tensor in header.items()
    }


def _gelu(values: Floats) -> Floats:
    """The usual approximation, as NumPy has no error function. In place, it takes a third of the time."""
    result = values * values
    result *= 0.0356774
    result += 0.7978846
    result *= values
    np.tanh(result, out=result)
    result += 1
    result *= values
    result *= 0.5
    return result


def _bicubic(length: int) -> Floats:
    """The matrix that resizes a side of the trained grid as PyTorch does. Pillow's filter is another."""
    centres = (np.arange(length) + 0.5) * _TRAINED_GRID_SIDE / length - 0.5
    taps = np.floor(centres)[:, None] + np.arange(-1, 3)
    distance = np.abs(taps - centres[:, None])
    near = (1.25 * distance - 2.25) * distance**2 + 1
    far = -0.75 * (((distance - 5) * distance + 8) * distance - 4)
    matrix = np.zeros((length, _TRAINED_GRID_SIDE), np.float32)
    sources = taps.clip(0, _TRAINED_GRID_SIDE - 1).astype(np.intp)
    np.add.at(matrix, (np.arange(length)[:, None], sources), np.where(distance <= 1, near, far))
    return matrix
