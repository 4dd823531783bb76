"""Unusual files and wiring: shared weights, odd names, external data, control flow."""

from itertools import pairwise

import numpy as np
import onnx
from harness import (
    assert_close,
    execute,
    make_model,
    normal,
    quantize,
    random_samples,
    run_reference,
    save_samples,
)
from onnx import TensorProto, helper
from onnx.helper import make_node


def test_half_precision_model(trap):
    nodes = [make_node("Gemm", ["x", "w", "b"], ["y"])]
    # Small integers, so that half precision holds the sums however they are ordered.
    x, w, b = (
        np.round(normal(*shape, scale=3, seed=len(shape))).astype(np.float16)
        for shape in [(2, 3, 8), (8, 5), (5,)]
    )
    model = make_model(nodes, {"x": (np.float16, (3, 8))}, ["y"], {"w": w, "b": b})
    trap.check(model, {"x": x})


def test_one_weight_in_two_layouts(trap):
    # The intermediates have names that a compiler might give to copies of the weight.
    nodes = [
        make_node("Gemm", ["x", "w"], ["w_1"]),
        make_node("Gemm", ["w_1", "w"], ["w.1"], transB=1),
        make_node("Gemm", ["w.1", "w"], ["y"], alpha=0.5),
    ]
    w = normal(6, 6) * np.float32([1, 2, 0.5, 1, 3, 0.25])
    trap.check(make_model(nodes, {"x": (3, 6)}, ["y"], {"w": w}))


def test_folding_a_batch_norm_spares_the_other_user_of_the_weight(trap):
    nodes = [
        make_node("Conv", ["x", "w", "b"], ["h"]),
        make_node("BatchNormalization", ["h", "gain", "b", "mean", "var"], ["y"]),
        make_node("Conv", ["x", "w", "b"], ["plain"]),
    ]
    weights = {
        "w": normal(3, 2, 3, 3),
        "b": normal(3, seed=1),
        "gain": np.float32([5, -2, 0.3]),
        "mean": normal(3, seed=2),
        "var": np.float32([0.5, 2, 1]),
    }
    trap.check(make_model(nodes, {"x": (1, 2, 5, 5)}, ["y", "plain"], weights))


def test_weights_listed_as_inputs(trap):
    nodes = [make_node("MatMul", ["x", "w"], ["y"])]
    inputs = {"w": (6, 4), "x": (2, 6)}
    model = make_model(nodes, inputs, ["y"], {"w": normal(6, 4)}, opset=7)
    model.ir_version = 3
    trap.check(model, {"x": normal(2, 2, 6, seed=1)})


def test_external_data_at_an_offset(trap, tmp_path):
    weights = {"b": normal(7), "w": normal(20, 7, seed=1)}
    nodes = [make_node("Gemm", ["x", "w", "b"], ["y"])]
    model = make_model(nodes, {"x": (2, 20)}, ["y"], weights)
    samples = random_samples(model)
    expected = run_reference(model, samples)
    path = tmp_path / "model.onnx"
    onnx.save(model, path, save_as_external_data=True, size_threshold=0, location="w")
    fields = onnx.load(path, load_external_data=False).graph.initializer[1]
    assert {field.key: field.value for field in fields.external_data}["offset"] != "0"
    data = save_samples(samples, tmp_path / "calib.npz")
    build = quantize(path, tmp_path / "out", *trap.options, "--calib", data)
    assert_close(expected, build.run(samples), trap.floor)


def test_awkward_names(trap):
    names = ["1", "p.q", "p/q", "p_q", "float", 'a*/"b', "</td>", "=A1,B1", "résumé??/"]
    nodes = [
        make_node("MatMul", [source, "w\n"], [result], name=result)
        for source, result in pairwise(names)
    ]
    rotation = np.roll(np.eye(8, dtype=np.float32), 1, axis=0)
    outputs = names[1:5] + names[-2:]
    build, _ = trap.check(make_model(nodes, {"1": (4, 8)}, outputs, {"w\n": rotation}))
    reported = build.report["comparison"]["outputs"]
    assert [output["name"] for output in reported] == outputs
    flags = ("-std=c99", "-Wall", "-Werror", "-fsyntax-only")
    execute("cc", *flags, build.folder / "example.c")


def test_outputs_that_are_an_input_a_constant_or_read_again(trap):
    nodes = [
        make_node("Identity", ["x"], ["copy"]),
        make_node("Identity", ["w"], ["fixed"]),
        make_node("MatMul", ["x", "w"], ["h"]),
        make_node("MatMul", ["h", "w"], ["y"]),
    ]
    outputs = ["x", "copy", "fixed", "h", "y"]
    model = make_model(nodes, {"x": (3, 5)}, outputs, {"w": normal(5, 5)})
    samples = random_samples(model)
    _, actual = trap.check(model, samples)
    np.testing.assert_array_equal(actual["copy"], samples["x"])


def make_body(nodes, inputs, outputs):
    def declare(specs):
        return [helper.make_tensor_value_info(*spec) for spec in specs]

    return helper.make_graph(nodes, "body", declare(inputs), declare(outputs))


def rows(name):
    return name, TensorProto.FLOAT, (3, 6)


def test_a_branch_reads_an_outer_weight(trap):
    product = make_body([make_node("MatMul", ["x", "w"], ["p"])], [], [rows("p")])
    size = make_body([make_node("Abs", ["x"], ["s"])], [], [rows("s")])
    nodes = [make_node("If", ["flag"], ["y"], then_branch=product, else_branch=size)]
    inputs = {"x": (3, 6), "flag": (np.bool_, ())}
    model = make_model(nodes, inputs, ["y"], {"w": normal(6, 6, scale=0.4)})
    trap.check(model, {"x": normal(2, 3, 6, seed=1), "flag": np.array([True, False])})


def test_a_loop_with_a_constant_trip_count(trap):
    steps = [
        make_node("Identity", ["going"], ["still_going"]),
        make_node("MatMul", ["before", "w"], ["change"]),
        make_node("Add", ["before", "change"], ["after"]),
    ]
    body = make_body(
        steps,
        [("i", TensorProto.INT64, ()), ("going", TensorProto.BOOL, ()), rows("before")],
        [("still_going", TensorProto.BOOL, ()), rows("after")],
    )
    nodes = [make_node("Loop", ["trips", "", "x"], ["y"], body=body)]
    weights = {"trips": np.int64(4), "w": normal(6, 6, scale=0.2)}
    trap.check(make_model(nodes, {"x": (3, 6)}, ["y"], weights))


def test_a_local_function_called_twice(trap):
    nodes = [
        make_node("Dense", ["x", "first"], ["h"], domain="local"),
        make_node("Dense", ["h", "second"], ["y"], domain="local"),
    ]
    weights = {"first": normal(6, 8, scale=0.3), "second": normal(8, 4, scale=0.3)}
    model = make_model(nodes, {"x": (3, 6)}, ["y"], weights)
    body = [make_node("MatMul", ["x", "w"], ["h"]), make_node("Tanh", ["h"], ["y"])]
    model.functions.append(
        helper.make_function(
            "local", "Dense", ["x", "w"], ["y"], body, model.opset_import
        )
    )
    model.opset_import.append(helper.make_opsetid("local", 1))
    trap.check(model)
