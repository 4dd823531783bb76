"""Recomputes the layers of a test bench's folder, with NumPy and docs/export.md alone."""

import json

import numpy as np


def convolve(x, w, bias=0, *, strides, dilations, pads, group):
    x = np.pad(x, [(0, 0), (0, 0), *zip(pads[:2], pads[2:], strict=True)])
    span = [
        (size - 1) * step + 1 for size, step in zip(w.shape[2:], dilations, strict=True)
    ]
    windows = np.lib.stride_tricks.sliding_window_view(x, span, (2, 3))
    windows = windows[
        :, :, :: strides[0], :: strides[1], :: dilations[0], :: dilations[1]
    ]
    parts = zip(np.split(windows, group, 1), np.split(w, group), strict=True)
    sums = [np.einsum("nchwij,ocij->nohw", *part, optimize=True) for part in parts]
    return np.concatenate(sums, 1) + np.reshape(bias, (-1, 1, 1))


OPERATORS = {
    "Abs": np.abs,
    "Add": np.add,
    "Conv": convolve,
    "Div": np.divide,
    "Identity": lambda x: x,
    "Max": np.maximum,
    "Min": np.minimum,
    "Mul": np.multiply,
    "Pad": lambda x, pads, value, axes: pad(x, pads, axes),
    "ReduceMax": lambda x, axes: x.max(tuple(axes) or None, keepdims=True),
    "Relu": lambda x: np.maximum(x, 0),
    "Reshape": lambda x, shape, allowzero: x.reshape(shape),
    "Round": np.rint,
    "Transpose": lambda x, perm: x.transpose(perm),
}


def pad(x, pads, axes):
    for axis, before, after in zip(axes, *pads.reshape(2, -1), strict=True):
        widths = np.zeros((x.ndim, 2), int)
        widths[axis] = before, max(after, 0)
        x = np.pad(x, widths).take(range(x.shape[axis] + before + after), axis)
    return x


def read_index(folder):
    return json.loads((folder / "index.json").read_text())


def find_scale(tensor):
    scale = np.reshape(tensor["scales"], tensor["scale_shape"])
    for axis, size in enumerate(tensor["shape"]):
        scale = scale.repeat(size // scale.shape[axis], axis)
    along = [1] * scale.ndim
    along[tensor["shift_axis"]] = -1
    return scale * np.exp2(np.reshape(tensor["shifts"] or [0], along))


def load(folder, tensor):
    stored = np.load(folder / tensor["file"])
    if "width" not in tensor:
        return stored.astype(float) if stored.dtype.kind == "f" else stored
    posits = np.load(folder / tensor["values"])[stored]
    return (posits + tensor["offset"]) * find_scale(tensor)


def encode(folder, tensor, values):
    """To the nearest value, which is right wherever posits have fraction bits."""
    table = np.load(folder / tensor["values"])
    codes = np.argsort(table)[:-1]
    posits = values / find_scale(tensor) - tensor["offset"]
    posits = np.clip(posits, *(tensor["window"] or (-np.inf, np.inf)))
    return codes[np.searchsorted((table[codes[:-1]] + table[codes[1:]]) / 2, posits)]


def compare_convolutions(folder):
    """For each that stores posits, how far each code is from the library's."""
    index = read_index(folder)
    tensors = {tensor["name"]: tensor for tensor in index["tensors"]}
    known = {t["name"]: load(folder, t) for t in index["tensors"] + index["constants"]}
    distances = {}
    for layer in index["layers"]:
        stored = tensors[layer["name"]]
        if "width" not in stored or all(op["op"] != "Conv" for op in layer["ops"]):
            continue
        codes = []
        for sample in range(index["samples"]):
            values = known | {
                name: known[name][sample]
                for name, tensor in tensors.items()
                if tensor["kind"] == "activation"
            }
            for op in layer["ops"]:
                inputs = [values[name] for name in op["inputs"]]
                values[op["outputs"][0]] = OPERATORS[op["op"]](
                    *inputs, **op["attributes"]
                )
            codes.append(encode(folder, stored, values[layer["result"]]))
        half = 2 ** (stored["width"] - 1)
        gaps = np.array(codes) - np.load(folder / stored["file"])
        distances[layer["name"]] = np.abs((gaps + half) % (2 * half) - half)
    return distances
