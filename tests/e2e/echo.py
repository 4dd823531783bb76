"""Builds whose outputs are their inputs, which show exactly what was read."""

import tempfile
from pathlib import Path

import numpy as np
from harness import make_model, quantize, refusal, save_model, tool
from onnx.helper import make_node


def save_echo_model(inputs, path):
    nodes = [make_node("Identity", [name], [f"{name}_out"]) for name in inputs]
    return save_model(make_model(nodes, inputs, [n.output[0] for n in nodes]), path)


class Echo:
    def __init__(self, inputs, home, *options):
        self.model = save_echo_model(inputs, home / "echo.onnx")
        self.folder = home / "out"
        self.build = quantize(self.model, self.folder, "--format", "fp32", *options)
        self.stderr = ""

    def read(self, data, *options):
        with tempfile.TemporaryDirectory() as scratch:
            output = Path(scratch, "y.npz")
            command = ("run", self.folder, "--input", data, "--output", output)
            self.stderr = tool(*command, *options).stderr
            with np.load(output) as arrays:
                return {k.removesuffix("_out"): v for k, v in arrays.items()}

    def check(self, data, expected, *options, warning=None):
        """Holds what is read to `expected`, whose arrays may lack axes of size 1."""
        actual = self.read(data, *options)
        assert list(actual) == list(expected)
        for name, array in actual.items():
            np.testing.assert_array_equal(array.squeeze(), expected[name].squeeze())
        assert warning in self.stderr if warning else self.stderr == ""

    def refuse(self, data, *options):
        output = self.folder / "never.npz"
        message = refusal(
            "run", self.folder, "--input", data, "--output", output, *options
        )
        assert message.startswith(f"error: {data}: ")
        assert not output.exists()
        return message
