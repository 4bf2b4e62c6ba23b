"""Compiles and simulates ResNet-18 with trained weights, and compares its logits with PyTorch's.

pip install '.[models,fast]' torch safetensors huggingface_hub
python benchmarks/resnet18.py [--size PIXELS] [--weights FILE] [--array FILE]
"""

import argparse
import os
import resource
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from neura.driver import api
from neura.tools.commands.profile_table import print_profile

TOLERANCE = 1e-3


def convolution(inputs, outputs, size, stride=1):
    return nn.Conv2d(inputs, outputs, size, stride, padding=size // 2, bias=False)


class Block(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        stride = outputs // inputs
        self.conv1, self.bn1 = convolution(inputs, outputs, 3, stride), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = convolution(outputs, outputs, 3), nn.BatchNorm2d(outputs)
        self.downsample = nn.Sequential()
        if stride > 1:
            self.downsample.extend([convolution(inputs, outputs, 1, 2), nn.BatchNorm2d(outputs)])

    def forward(self, x):
        inner = self.bn1(self.conv1(x)).relu()
        return (self.bn2(self.conv2(inner)) + self.downsample(x)).relu()


class ResNet18(nn.Module):
    """Its parts have the names of the weights in timm's file."""

    def __init__(self):
        super().__init__()
        self.conv1, self.bn1 = convolution(3, 64, 7, 2), nn.BatchNorm2d(64)
        self.maxpool = nn.MaxPool2d(3, 2, padding=1)
        self.layer1, self.layer2, self.layer3, self.layer4 = (
            nn.Sequential(Block(max(width // 2, 64), width), Block(width, width))
            for width in (64, 128, 256, 512)
        )
        self.global_pool, self.fc = nn.AdaptiveAvgPool2d(1), nn.Linear(512, 1000)

    def forward(self, image):
        x = self.maxpool(self.bn1(self.conv1(image)).relu())
        x = self.layer4(self.layer3(self.layer2(self.layer1(x))))
        return self.fc(self.global_pool(x).flatten(1))


@contextmanager
def measured(step):
    """CPU seconds include those of child processes, and memory is the peak of the largest."""
    start, clock = sum(os.times()[:4]), time.monotonic()
    yield
    seconds, elapsed = sum(os.times()[:4]) - start, time.monotonic() - clock
    whose = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
    peak = max(resource.getrusage(who).ru_maxrss for who in whose)
    gigabytes = peak * (1 if sys.platform == "darwin" else 1024) / 1e9
    print(f"{step}: {seconds:.0f} CPU s, {elapsed:.0f} s, {gigabytes:.2f} GB so far", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--size", type=int, default=224, metavar="PIXELS")
    parser.add_argument("--weights", metavar="FILE", help="default: timm/resnet18.a1_in1k's")
    parser.add_argument("--array", default=Path(__file__).parent / "arch" / "mesh4x4.yaml")
    options = parser.parse_args()

    model = ResNet18().eval()
    weights = options.weights or hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")
    model.load_state_dict(load_file(weights))
    torch.manual_seed(0)
    image = torch.randn(1, 3, options.size, options.size)
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        wanted = model(image).numpy()
    multiply_adds = counter.get_total_flops() // 2

    with measured("import"):
        module = api.from_torch(model, image, array=options.array)
    with measured("compile"):
        compiled = module.compile()
    with measured("simulate"):
        outcome = compiled.simulate(image)

    print_profile(outcome.profile, outcome.cycles, sys.stdout)
    error, each = abs(outcome.results[0] - wanted).max(), outcome.cycles / multiply_adds
    print(f"{outcome.cycles:,} cycles for {multiply_adds:,} multiply-adds: {each:.3f} each")
    print(f"the logits are within {error:.1e} of PyTorch's")
    return 0 if error <= TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
