"""The three models in NumPy, for checking what the array computes.

python examples/models/models.py cnn input.json            # writes made-up arguments
python examples/models/models.py cnn input.json out.json   # compares the output with NumPy
"""

import json
import math
import re
import sys
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

FOLDER = Path(__file__).parent


def weights(model, name, *shape):
    """A resource of the model's file. Its first four bytes state an alignment."""
    text = (FOLDER / f"{model}.mlir").read_text()
    data = bytes.fromhex(re.search(rf'{name}: "0x(\w+)"', text)[1])
    return np.frombuffer(data[4:], "<f4").reshape(shape)


def mlp(x):
    hidden = x @ weights("mlp", "fc1_weight", 16, 8).T + weights("mlp", "fc1_bias", 16)
    hidden = hidden * 0.5 * (1 + np.vectorize(math.erf)(hidden / math.sqrt(2)))
    return hidden @ weights("mlp", "fc2_weight", 4, 16).T + weights("mlp", "fc2_bias", 4)


def cnn(image):
    padded = np.pad(image, [(0, 0), (0, 0), (1, 1), (1, 1)])
    windows = sliding_window_view(padded, (3, 3), axis=(2, 3))
    maps = np.einsum("nchwyx,fcyx->nfhw", windows, weights("cnn", "conv_weight", 8, 3, 3, 3))
    maps = np.maximum(maps + weights("cnn", "conv_bias", 8, 1, 1), 0)
    pooled = maps.reshape(1, 8, 6, 2, 6, 2).max(axis=(3, 5)).reshape(1, -1)
    return pooled @ weights("cnn", "fc_weight", 4, 288).T


def attention(query, key, value):
    scores = query @ key.transpose(0, 2, 1) / math.sqrt(query.shape[-1])
    shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return shares / shares.sum(axis=-1, keepdims=True) @ value


MODELS = {
    "mlp": (mlp, [(6, 8)]),
    "cnn": (cnn, [(1, 3, 12, 12)]),
    "attention": (attention, [(2, 6, 4)] * 3),
}


def arguments(name):
    """Seeded inputs, and a buffer for the result, as `neura simulate` takes them."""
    model, shapes = MODELS[name]
    random = np.random.default_rng(0)
    arrays = [random.uniform(-1, 1, shape).astype(np.float32) for shape in shapes]
    arrays.append(np.zeros(model(*arrays).shape))
    return [{"type": "f32", "shape": list(a.shape), "data": a.ravel().tolist()} for a in arrays]


def check(name, after):
    """Raises an AssertionError unless the last of the arguments `after` a run is the result."""
    *inputs, result = (np.reshape(a["data"], a["shape"]) for a in after)
    np.testing.assert_allclose(result, MODELS[name][0](*inputs), rtol=1e-4, atol=1e-5)


if __name__ == "__main__":
    name, input, *output = sys.argv[1:]
    if output:
        check(name, json.loads(Path(output[0]).read_text())["args"])
        print(f"{name}: the result is NumPy's")
    else:
        Path(input).write_text(json.dumps({"args": arguments(name)}))
