"""Exports the three example models from PyTorch, each with an input and PyTorch's result.

pip install '.[models]' torch onnxscript
python examples/models/export.py [FOLDER]
"""

import sys
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch_mlir import fx


class Attention(nn.Module):
    def forward(self, query, key, value):
        return nn.functional.scaled_dot_product_attention(query, key, value)


def export(folder, name, model, inputs, dynamic_shapes=None):
    linalg = fx.export_and_import(
        model.eval(), *inputs, output_type="linalg-on-tensors", dynamic_shapes=dynamic_shapes
    )
    (folder / f"{name}.mlir").write_text(str(linalg))
    np.savez(folder / f"{name}-input.npz", *(each.numpy() for each in inputs))
    np.save(folder / f"{name}-result.npy", model(*inputs).detach().numpy())


def main(folder):
    torch.manual_seed(0)
    mlp = nn.Sequential(nn.Linear(8, 16), nn.GELU(), nn.Linear(16, 4))
    export(folder, "mlp", mlp, [torch.randn(6, 8)], [{0: torch.export.Dim("rows")}])

    layers = [nn.Conv2d(3, 8, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten()]
    cnn, image = nn.Sequential(*layers, nn.Linear(288, 4, bias=False)), torch.randn(1, 3, 12, 12)
    export(folder, "cnn", cnn, [image])
    graph = torch.onnx.export(cnn, (image,), input_names=["image"], verbose=False)
    for node in graph.model.graph:
        node.metadata_props.clear()  # they hold the paths of this machine's Python files
    graph.save(folder / "cnn.onnx", external_data=False)

    export(folder, "attention", Attention(), [torch.randn(2, 6, 4) for _ in range(3)])


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)
