"""Seeded random networks, with odd sizes, strides, groups and broadcasts."""

import math
import random

import numpy as np
from harness import make_model, normal
from onnx import helper


class RandomGraph:
    """Grows a graph of rank-4 tensors, one random step at a time.

    A spatial one has only steps that read nearby pixels.
    """

    def __init__(self, seed, steps=14, spatial=False):
        self.random = random.Random(seed)
        self.nodes, self.weights, self.shapes = [], {}, {}
        pick = self.random.choice
        shape = [pick([1, 1, 2]), pick([1, 3, 8, 19]), pick([6, 13, 41]), pick([7, 24])]
        self.shapes["x"] = shape
        moves = [self.conv] * 4 + [
            self.depthwise,
            self.pool,
            self.activation,
            self.broadcast,
            self.residual,
            self.concat,
        ]
        moves += (
            []
            if spatial
            else [
                self.slice,
                self.pad,
                self.transpose,
                self.reshape,
                self.matmul,
                self.self_product,
                self.center,
                self.softmax,
            ]
        )
        for _ in range(steps):
            x = pick(list(self.shapes)[-2:])
            pick(moves)(x, self.shapes[x])
        used = {name for node in self.nodes for name in node.input}
        outputs = [name for name in self.shapes if name not in used]
        self.model = make_model(self.nodes, {"x": shape}, outputs, self.weights)

    def constant(self, value):
        name = f"w{len(self.weights)}"
        self.weights[name] = np.asarray(value)
        return name

    def noise(self, *shape, scale=1.0):
        seed = self.random.getrandbits(32)
        return self.constant(normal(*shape, scale=scale, seed=seed))

    def add(self, op_type, inputs, shape=None, **attributes):
        """A result with a shape may feed later steps."""
        name = f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(op_type, inputs, [name], **attributes))
        if shape is not None:
            self.shapes[name] = list(shape)
        return name

    def window(self, shape, dilate=True):
        """The attributes of a window that fits, and the sizes that it gives."""
        kernel, strides, dilations, before, after, sizes = [], [], [], [], [], []
        for size in shape[2:]:
            taps = min(self.random.choice([1, 2, 3, 3, 5]), size)
            dilation = self.random.choice([1, 1, 2]) if dilate else 1
            if (taps - 1) * dilation >= size:
                dilation = 1
            kernel.append(taps)
            dilations.append(dilation)
            strides.append(self.random.choice([1, 1, 1, 2, 3]))
            before.append(self.random.randrange(taps))
            after.append(self.random.randrange(taps))
            room = size + before[-1] + after[-1] - (taps - 1) * dilation - 1
            sizes.append(room // strides[-1] + 1)
        attributes = {"kernel_shape": kernel, "strides": strides}
        attributes["pads"] = before + after
        return attributes | ({"dilations": dilations} if dilate else {}), sizes

    def conv(self, x, shape, groups=None, channels=None):
        divisors = [g for g in (1, 1, 1, 2, 3) if shape[1] % g == 0]
        groups = groups or self.random.choice(divisors)
        channels = channels or groups * self.random.choice([1, 5, 8, 16, 21, 32])
        attributes, sizes = self.window(shape)
        filter_shape = [channels, shape[1] // groups, *attributes["kernel_shape"]]
        scale = math.prod(filter_shape[1:]) ** -0.5
        inputs = [x, self.noise(*filter_shape, scale=scale), self.noise(channels)]
        result = [shape[0], channels, *sizes]
        self.add("Conv", inputs, result, group=groups, **attributes)

    def depthwise(self, x, shape):
        self.conv(x, shape, shape[1], shape[1] * self.random.choice([1, 1, 1, 2]))

    def pool(self, x, shape):
        attributes, sizes = self.window(shape, dilate=False)
        op_type = self.random.choice(["MaxPool", "AveragePool"])
        self.add(op_type, [x], shape[:2] + sizes, **attributes)

    def activation(self, x, shape):
        op_type = self.random.choice(["Relu", "Relu", "Tanh", "LeakyRelu", "HardSwish"])
        self.add(op_type, [x], shape)

    def broadcast(self, x, shape):
        sizes = [self.random.choice([1, size]) for size in shape]
        operands = [x, self.noise(*sizes[self.random.randrange(3) :])]
        self.random.shuffle(operands)
        self.add(self.random.choice(["Add", "Sub", "Mul"]), operands, shape)

    def residual(self, x, shape):
        twins = [name for name, other in self.shapes.items() if other == shape]
        self.add("Add", [x, self.random.choice(twins)], shape)

    def concat(self, x, shape):
        axis = self.random.choice([1, 1, 2, 3])
        twins = [
            name
            for name, other in self.shapes.items()
            if other[:axis] + other[axis + 1 :] == shape[:axis] + shape[axis + 1 :]
        ]
        parts = [x, self.add("Neg", [x]), self.random.choice(twins)]
        result = list(shape)
        result[axis] = 2 * shape[axis] + self.shapes[parts[2]][axis]
        self.random.shuffle(parts)
        self.add("Concat", parts, result, axis=axis)

    def slice(self, x, shape):
        axis = self.random.randrange(1, 4)
        step = self.random.choice([1, 2, -1])
        start = shape[axis] - 1 if step < 0 else shape[axis] // 3
        end = -shape[axis] - 1 if step < 0 else shape[axis]
        result = list(shape)
        result[axis] = len(range(shape[axis])[start:end:step])
        bounds = [self.constant([value]) for value in (start, end, axis, step)]
        self.add("Slice", [x, *bounds], result)

    def pad(self, x, shape):
        pads = [self.random.randrange(3) if i % 4 else 0 for i in range(8)]
        result = [size + pads[i] + pads[i + 4] for i, size in enumerate(shape)]
        self.add("Pad", [x, self.constant(pads)], result)

    def transpose(self, x, shape):
        order = [0, *self.random.sample([1, 2, 3], 3)]
        self.add("Transpose", [x], [shape[axis] for axis in order], perm=order)

    def reshape(self, x, shape):
        result = [shape[0], *self.random.sample(shape[1:], 3)]
        self.add("Reshape", [x, self.constant(result)], result)

    def matmul(self, x, shape):
        columns = self.random.choice([1, 10, 16, 37])
        weights = self.noise(shape[3], columns, scale=shape[3] ** -0.5)
        self.add("MatMul", [x, weights], shape[:3] + [columns])

    def self_product(self, x, shape):
        bounded = self.add("Tanh", [x])
        flipped = self.add("Transpose", [bounded], perm=[0, 1, 3, 2])
        product = self.add("MatMul", [bounded, flipped])
        factor = self.constant(np.float32(1 / shape[3]))
        self.add("Mul", [product, factor], shape[:3] + [shape[2]])

    def center(self, x, shape):
        axes = sorted(self.random.sample([1, 2, 3], self.random.choice([1, 2])))
        mean = self.add("ReduceMean", [x], axes=axes)
        self.add("Add", [x, mean], shape)

    def softmax(self, x, shape):
        self.add("Softmax", [x], shape, axis=self.random.randrange(1, 4))
