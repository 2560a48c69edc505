"""The layer that both convolutional networks are made of."""

from torch import nn


def convolution(inputs: int, outputs: int, size: int, stride: tuple[int, int]) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs)
    )
