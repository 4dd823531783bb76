"""Rearranged tensors move a vector at a time, and every element finds its place."""

import numpy as np
import pytest
from harness import (
    assert_close,
    compile_model,
    random_samples,
    run_reference,
)
from networks import Branches


class Rearrangements(Branches):
    def apply(self, kind, x, *lists, **attributes):
        operands = (self.constant(np.array(each)) for each in lists)
        return self.op(kind, x, *operands, **attributes)

    def give(self, *arguments, **attributes):
        self.outputs.append(self.apply(*arguments, **attributes))

    def shuffle_channels(self, first, second):
        x = self.op("Concat", self.input(3, first), self.input(3, second), axis=1)
        x = self.op("Transpose", self.apply("Reshape", x, [3, 2, -1]), perm=[0, 2, 1])
        self.give("Relu", self.apply("Reshape", x, [3, -1]))

    def check(self, scratch, *options):
        model = self.join()
        options += ("--format", "fp32", "--compare", "none")
        build = compile_model(model, scratch, *options)
        samples = random_samples(model, 1)
        assert_close(run_reference(model, samples), build.run(samples), 120)
        return build


@pytest.mark.parametrize(
    "options",
    [("--target", "host"), ("--target", "aarch64"), ("--arith", "posit")],
    ids=" ".join,
)
def test_tails_and_odd_sizes(options, tmp_path):
    net = Rearrangements()
    for shape in [(2, 67), (3, 41), (37, 21), (70, 3)]:
        net.give("Transpose", net.input(*shape))
    net.give("Slice", net.input(2, 99), [1], [99], [1], [3])
    net.give("Slice", net.input(2, 99), [98], [0], [1], [-2])
    net.give("Slice", net.input(50, 4), [1], [3], [1])
    net.give("DepthToSpace", net.input(1, 8, 3, 19), blocksize=2)
    net.give("Softmax", net.input(45, 3))
    net.shuffle_channels(58, 58)
    net.shuffle_channels(10, 30)
    net.check(tmp_path, *options)


def test_no_vector_is_loaded_or_stored_lane_by_lane(tmp_path):
    net = Rearrangements()
    net.outputs.append(net.conv(net.input(1, 3, 4, 32), 3, 16, 3))
    net.give("Transpose", net.input(32, 48))
    net.give("Slice", net.input(2, 96), [1], [96], [1], [2])
    net.give("Softmax", net.input(64, 2))
    net.shuffle_channels(32, 32)
    build = net.check(tmp_path, "--target", "x86-64-v3", "--emit", "vector")
    # The kernels come before the entry points and their checks.
    code, _ = (build.folder / "model.vector.mlir").read_text().split("@model_trace(")
    assert "vector.shuffle" in code
    assert "vector.from_elements" not in code
    assert "vector.extract" not in code


def test_a_wide_concatenation_is_shared_among_kernels(tmp_path):
    net = Rearrangements()
    x = net.input(1, 4)
    parts = [net.op("Mul", x, net.constant(np.float32(i))) for i in range(600)]
    net.give("Relu", net.op("Concat", *parts, axis=0))
    build = net.check(tmp_path, "--emit", "fused")
    code = (build.folder / "model.fused.mlir").read_text().splitlines()
    operands = [line.count("%") - 1 for line in code if "nn.kernel" in line]
    assert max(operands) <= 256
