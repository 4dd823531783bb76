"""What the small models of other fields share: a graph builder, fits, and judges.

Each model is a seeded function that returns a Case. Its test data is unlike its
calibration data, in a way that its users meet, and its judge speaks in their terms.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import onnx
from harness import make_model, run_reference
from onnx import helper

CALIBRATION_SAMPLES = 128
TEST_SAMPLES = 100


def _binary(op_type):
    return (
        lambda a, b: a.graph.op(op_type, a, b),
        lambda a, b: a.graph.op(op_type, b, a),
    )


@dataclass
class Tensor:
    """A value in a Net. `x.Relu()` and `x + 1` each add a node."""

    graph: "Net"
    name: str

    __array_ufunc__ = None  # so that `array * tensor` comes here
    __add__, __radd__ = _binary("Add")
    __sub__, __rsub__ = _binary("Sub")
    __mul__, __rmul__ = _binary("Mul")
    __truediv__, __rtruediv__ = _binary("Div")
    __matmul__, __rmatmul__ = _binary("MatMul")

    def __getattr__(self, op_type):
        if not op_type[0].isupper():
            raise AttributeError(op_type)
        return lambda *rest, **named: self.graph.op(op_type, self, *rest, **named)

    def part(self, start, end, axis=-1):
        return self.Slice([start], [end], [axis])


class Net:
    """A model under construction. A list of integers is int64, other constants float32."""

    def __init__(self):
        self.nodes, self.inputs, self.weights = [], {}, {}

    def input(self, name, *shape, dtype=np.float32):
        self.inputs[name] = (dtype, shape)
        return Tensor(self, name)

    def constant(self, value):
        array = np.asarray(value)
        if not (isinstance(value, list) and array.dtype.kind == "i"):
            array = array.astype(np.float32)
        name = f"w{len(self.weights)}"
        self.weights[name] = array
        return Tensor(self, name)

    def op(self, op_type, *operands, **attributes):
        names = [
            (x if isinstance(x, Tensor) else self.constant(x)).name for x in operands
        ]
        result = f"{op_type.lower()}{len(self.nodes)}"
        self.nodes.append(helper.make_node(op_type, names, [result], **attributes))
        return Tensor(self, result)

    def concat(self, *parts, axis=-1):
        return self.op("Concat", *parts, axis=axis)

    def model(self, **outputs):
        renamed = {tensor.name: name for name, tensor in outputs.items()}
        for node in self.nodes:
            node.input[:] = [renamed.get(name, name) for name in node.input]
            node.output[:] = [renamed.get(name, name) for name in node.output]
        return make_model(self.nodes, self.inputs, list(outputs), self.weights)


def ridge(x, y, penalty=1e-3):
    """The weights and the bias of a fit whose penalty is on standardized columns."""
    mean, spread = x.mean(0), x.std(0) + 1e-12
    z = (x - mean) / spread
    gram = z.T @ z / len(z) + penalty * np.eye(z.shape[1])
    weights = np.linalg.solve(gram, z.T @ (y - y.mean(0)) / len(z)) / spread[:, None]
    return weights, y.mean(0) - mean @ weights


def linear(x, weights, bias):
    return x.Gemm(weights.T, bias, transB=1)


def pointwise(x, weights, bias):
    return x.Conv(weights.T[:, :, None, None], bias)


def perceptron(rng, x, inputs, targets, layer=linear, width=32):
    """A random hidden layer, and an output layer that is fitted to `targets`."""
    first = rng.normal(size=(inputs.shape[1], width)) / np.sqrt(inputs.shape[1])
    bias = rng.normal(0.3, 0.5, width)
    hidden = np.maximum(inputs @ first + bias, 0)
    return layer(layer(x, first, bias).Relu(), *ridge(hidden, targets, 1e-2))


@dataclass
class Figure:
    """What a judge measured, and the bound that it must keep."""

    what: str
    value: float
    least: float = -np.inf
    most: float = np.inf

    @property
    def met(self):
        return self.least <= self.value <= self.most

    def __str__(self):
        bound = f">= {self.least}" if np.isfinite(self.least) else f"<= {self.most}"
        return f"{self.what}: {self.value:.3g} (needs {bound})"


def about_mean(name, columns=True):
    """25 dB about the mean over the samples, in each column of the last axis or in all."""

    def judge(expected, actual):
        want, got = expected[name].astype(float), actual[name].astype(float)
        axes = tuple(range(want.ndim - 1)) if columns else None
        signal = np.sum((want - want.mean(0)) ** 2, axes)
        noise = np.sum((want - got) ** 2, axes) + 1e-300
        worst = np.min(10 * (np.log10(signal) - np.log10(noise)))
        return Figure(f"dB of {name} about its mean", worst, least=25)

    return judge


def within_percent(name, most=5):
    def judge(expected, actual):
        error = np.abs(actual[name] / expected[name] - 1)
        what = f"percent error of {name}, 99th percentile"
        return Figure(what, 100 * np.quantile(error, 0.99), most=most)

    return judge


def within_distance(name, most, unit):
    """The last axis holds a point's coordinates."""

    def judge(expected, actual):
        error = np.linalg.norm(actual[name] - expected[name], axis=-1)
        what = f"{unit} of error in {name}, 99th percentile"
        return Figure(what, np.quantile(error, 0.99), most=most)

    return judge


def equal(name, least=100, decide=lambda values: values):
    def judge(expected, actual):
        share = np.mean(decide(expected[name]) == decide(actual[name]))
        return Figure(f"percent of {name} that agree", 100 * share, least=least)

    return judge


@dataclass
class Case:
    model: onnx.ModelProto
    calibration: dict
    test: dict
    judges: list[Callable]
    state: dict  # each input that an output feeds, and that output

    @property
    def options(self):
        pairs = [f"{output}={name}" for name, output in self.state.items()]
        return [word for pair in pairs for word in ("--state", pair)]

    def reference(self):
        if not self.state:
            return run_reference(self.model, self.test)
        carried = {
            x.name: np.zeros(
                [1] + [dim.dim_value for dim in x.type.tensor_type.shape.dim],
                np.float32,
            )
            for x in self.model.graph.input
            if x.name in self.state
        }
        steps = []
        for i in range(TEST_SAMPLES):
            step = {name: array[i : i + 1] for name, array in self.test.items()}
            steps.append(run_reference(self.model, step | carried))
            carried = {name: steps[-1][output] for name, output in self.state.items()}
        return {name: np.concatenate([s[name] for s in steps]) for name in steps[0]}

    def judge(self, expected, actual):
        return [judge(expected, actual) for judge in self.judges]


def make_case(net, outputs, draw, judges, state=None):
    """`draw(count, unlike)` gives an array for each input that is no state, in order."""
    state = state or {}
    fed = {name: spec for name, spec in net.inputs.items() if name not in state}

    def samples(count, unlike):
        arrays = draw(count, unlike)
        arrays = arrays if isinstance(arrays, tuple) else (arrays,)
        return {
            name: np.asarray(array, dtype).reshape(count, *shape)
            for (name, (dtype, shape)), array in zip(fed.items(), arrays, strict=True)
        }

    calibration, test = samples(CALIBRATION_SAMPLES, False), samples(TEST_SAMPLES, True)
    return Case(net.model(**outputs), calibration, test, judges, state)
