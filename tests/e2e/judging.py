"""Builds small graphs, and judges their outputs about the mean, column by column."""

from itertools import pairwise

import numpy as np
from harness import compile_model, make_model, run_reference
from networks import Layers

ARITHMETICS = [("--arith", "float"), ("--arith", "posit")]


class Graph(Layers):
    def real(self, value):
        return self.constant(np.asarray(value, np.float32))

    def whole(self, *values):
        return self.constant(np.array(values, np.int64))

    def perceptron(self, x, *sizes, output=None):
        for inputs, outputs in pairwise(sizes[:-1]):
            x = self.op("Relu", self.dense(x, inputs, outputs))
        return self.dense(x, *sizes[-2:], output=output)

    def finish(self, outputs=("y",), **inputs):
        return make_model(self.nodes, inputs, outputs, self.weights)


def about_mean(expected, actual):
    """The dB of each column of the last axis, about each element's mean over the samples."""
    expected = expected.astype(np.float64)
    columns = expected.shape[-1]
    signal = ((expected - expected.mean(0)) ** 2).reshape(-1, columns).sum(0)
    noise = ((expected - actual) ** 2).reshape(-1, columns).sum(0)
    return 10 * np.log10(signal / np.maximum(noise, 1e-30 * signal))


def build(model, scratch, *options, calibration=None):
    options += ("--compare", "none")
    return compile_model(model, scratch, *options, calibration=calibration)


def measure(built, model, samples):
    """The worst column of `y`."""
    return about_mean(run_reference(model, samples)["y"], built.run(samples)["y"]).min()


def list_formats(built, kind):
    return [entry["format"] for entry in built.plan["tensors"] if entry["kind"] == kind]
