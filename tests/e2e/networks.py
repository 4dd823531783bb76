"""The bundled model, and small networks in the styles of real ones."""

import numpy as np
from harness import ROOT, make_model, normal
from onnx.helper import make_node

FASHION = ROOT / "models/fashion/model.onnx"
FASHION_CALIB = FASHION.with_name("calib.npz")
FASHION_TEST = FASHION.with_name("test.npz")


def load_fashion_test():
    """Returns the samples and their labels."""
    with np.load(FASHION_TEST) as arrays:
        return {"image": arrays["image"][:, None]}, arrays["labels"]


class Layers:
    """Collects nodes and random weights. Each method returns its output's name."""

    def __init__(self, seed=0):
        self.nodes, self.weights, self.seed = [], {}, seed

    def constant(self, value):
        name = f"w{len(self.weights)}"
        self.weights[name] = value
        return name

    def random(self, *shape, scale):
        return self.constant(
            normal(*shape, scale=scale, seed=(self.seed, len(self.weights)))
        )

    def op(self, kind, *inputs, output=None, **attributes):
        name = f"{kind.lower()}{len(self.nodes)}"
        output = output or f"{name}_out"
        self.nodes.append(make_node(kind, inputs, [output], name, **attributes))
        return output

    def conv(self, x, inputs, outputs, size, group=1, **attributes):
        scale = (2 * group / (inputs * size * size)) ** 0.5
        filters = self.random(outputs, inputs // group, size, size, scale=scale)
        bias = self.random(outputs, scale=0.1)
        attributes.setdefault("pads", [size // 2] * 4)
        return self.op("Conv", x, filters, bias, group=group, **attributes)

    def conv_relu(self, *arguments, **attributes):
        return self.op("Relu", self.conv(*arguments, **attributes))

    def batch_norm(self, x, channels):
        positive = np.linspace(0.5, 1.5, channels, dtype=np.float32)
        scale, variance = self.constant(positive), self.constant(positive[::-1])
        bias, mean = self.random(channels, scale=0.1), self.random(channels, scale=0.1)
        return self.op("BatchNormalization", x, scale, bias, mean, variance)

    def dense(self, x, inputs, outputs, output=None):
        weights = self.random(outputs, inputs, scale=(2 / inputs) ** 0.5)
        bias = self.random(outputs, scale=0.1)
        return self.op("Gemm", x, weights, bias, transB=1, output=output)

    def pooled_head(self, x, channels):
        x = self.op("Flatten", self.op("GlobalAveragePool", x))
        return self.dense(x, channels, 10, output="y")

    def model(self, shape, outputs=("y",)):
        return make_model(self.nodes, {"x": shape}, outputs, self.weights)


class Branches(Layers):
    """Unrelated networks in one model, which is quicker to compile than many."""

    def __init__(self):
        super().__init__()
        self.inputs, self.outputs = {}, []

    def input(self, *shape):
        name = f"x{len(self.inputs)}"
        self.inputs[name] = shape
        return name

    def join(self):
        return make_model(self.nodes, self.inputs, self.outputs, self.weights)


def perceptron(seed=0, shape=(1, 24)):
    net = Layers(seed)
    net.dense(net.op("Relu", net.dense("x", 24, 40)), 40, 5, output="y")
    return net.model(shape)


def residual():
    """Channels last at the input, uneven padding and a strided shortcut, as Keras exports."""
    net = Layers()
    x = net.conv_relu(net.op("Transpose", "x", perm=[0, 3, 1, 2]), 3, 16, 3)
    branch = net.batch_norm(net.conv(net.conv_relu(x, 16, 16, 3), 16, 16, 3), 16)
    x = net.op("Relu", net.op("Add", x, branch))
    branch = net.conv(
        net.conv_relu(x, 16, 32, 3, strides=[2, 2], pads=[0, 0, 1, 1]), 32, 32, 3
    )
    x = net.op("Relu", net.op("Add", net.conv(x, 16, 32, 1, strides=[2, 2]), branch))
    net.pooled_head(x, 32)
    return net.model((1, 12, 12, 3))


def separable():
    net = Layers()
    x = net.conv_relu("x", 1, 20, 5, strides=[2, 2])
    for _ in range(2):
        x = net.conv_relu(net.conv_relu(x, 20, 20, 3, group=20), 20, 20, 1)
    net.pooled_head(x, 20)
    return net.model((1, 1, 21, 10))


def fire():
    """SqueezeNet's block, with its concatenation as a second output."""
    net = Layers()
    x = net.op(
        "MaxPool", net.conv_relu("x", 3, 24, 3), kernel_shape=[3, 3], strides=[2, 2]
    )
    x = net.conv_relu(x, 24, 8, 1)
    sides = net.conv_relu(x, 8, 16, 1), net.conv_relu(x, 8, 16, 3)
    net.pooled_head(net.op("Concat", *sides, axis=1, output="features"), 32)
    return net.model((1, 3, 15, 15), ("y", "features"))


def relay(rows, columns):
    """Stores its input as `stored`, and gives it back."""
    net = Layers()
    for source, result in ("x", "stored"), ("stored", "y"):
        net.op(
            "MatMul", source, net.constant(np.eye(columns, dtype="f4")), output=result
        )
    return net.model((rows, columns))


def quotient():
    """Divides by an input, so that the synthetic 0 is rejected."""
    nodes = [make_node("Div", ["a", "b"], ["y"])]
    return make_model(
        nodes, {"a": (np.int32, (1, 32)), "b": (np.int32, (1, 32))}, ["y"]
    )
