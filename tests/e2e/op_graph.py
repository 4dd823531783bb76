"""Packs many variants of ONNX ops into one model, and holds each to ONNX Runtime."""

import numpy as np
import pytest
from harness import compile_model, decibels, make_model, normal, run_reference
from onnx import helper

# The ops of two reals whose results IEEE 754 fixes, with their references.
BINARY = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": np.divide,
    "Mod": np.fmod,
    "Max": np.maximum,
    "Min": np.minimum,
    "Less": np.less,
    "GreaterOrEqual": np.greater_equal,
    "Equal": np.equal,
}


class Graph:
    """A model under construction, in which every node's result is an output."""

    def __init__(self, opset, folded):
        self.opset = opset
        self.folded = folded
        self.nodes, self.outputs = [], []
        self.inputs, self.weights, self.expected = {}, {}, {}

    def constant(self, value):
        name = f"w{len(self.weights)}"
        is_empty_list = isinstance(value, list) and not value
        self.weights[name] = np.asarray(value, np.int64 if is_empty_list else None)
        return name

    def input(self, value, dtype=None):
        value = np.asarray(value, dtype)
        if self.folded:
            return self.constant(value)
        name = f"x{len(self.inputs)}"
        self.inputs[name] = value
        return name

    def noise(self, *shape, scale=1.0):
        seed = len(self.inputs) + len(self.weights)
        return self.input(normal(*shape, scale=scale, seed=seed))

    def op(self, op_type, *operands, outputs=1, **attributes):
        """An operand is a name, or else the value of a constant."""
        names = [x if isinstance(x, str) else self.constant(x) for x in operands]
        results = [f"{op_type}{len(self.outputs) + i}" for i in range(outputs)]
        self.nodes.append(helper.make_node(op_type, names, results, **attributes))
        self.outputs += results
        return results[0] if outputs == 1 else results

    def moved(self, since, op_type, x, outputs=1, keep=None, **lists):
        """An op whose lists were attributes, and are inputs from opset `since`."""
        if self.opset < since:
            return self.op(op_type, x, outputs=outputs, **lists, **(keep or {}))
        return self.op(op_type, x, *lists.values(), outputs=outputs, **(keep or {}))

    def expect(self, name, value):
        """Gives the value of a result, where ONNX Runtime cannot."""
        self.expected[name] = np.asarray(value)[np.newaxis]

    def make_model(self, nodes, outputs):
        inputs = {name: (x.dtype, x.shape) for name, x in self.inputs.items()}
        return make_model(nodes, inputs, outputs, self.weights, self.opset)

    def check(self, scratch, *options):
        self.inputs["unused"] = np.zeros(1, np.float32)
        samples = {name: x[np.newaxis] for name, x in self.inputs.items()}
        reference = self.make_model(
            [node for node in self.nodes if node.output[0] not in self.expected],
            [name for name in self.outputs if name not in self.expected],
        )
        expected = self.expected | (
            run_reference(reference, samples) if reference.graph.output else {}
        )
        model = self.make_model(self.nodes, self.outputs)
        build = compile_model(model, scratch, "--format", "fp32", *options)
        results = {"library": build.run(samples)}
        if not options:
            results["export"] = run_reference(build.export(), samples)
        faults = [
            f"{source}: {helper.printable_node(node)}"
            for source, actual in results.items()
            for node in self.nodes
            if not all(agree(expected[name], actual[name]) for name in node.output)
        ]
        assert not faults, "\n".join(faults)


def agree(expected, actual):
    if (expected.shape, expected.dtype) != (actual.shape, actual.dtype):
        return False
    if expected.dtype.kind != "f":
        return np.array_equal(expected, actual)
    special = ~(np.isfinite(expected) & np.isfinite(actual))
    same = np.array_equal(expected[special], actual[special], equal_nan=True)
    return same and decibels(expected, actual) >= 80


def op_test(*opsets):
    """Makes a test of a function that fills a Graph.

    It runs once with real inputs, which compiled kernels read, and once with
    constants in their place, which the importer folds.
    """

    def decorate(fill):
        @pytest.mark.parametrize("inputs", ["fed", "folded"])
        @pytest.mark.parametrize("opset", opsets)
        def test(opset, inputs, tmp_path):
            graph = Graph(opset, folded=inputs == "folded")
            fill(graph)
            graph.check(tmp_path)

        return test

    return decorate
