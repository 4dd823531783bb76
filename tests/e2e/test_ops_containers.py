"""Sequences, optionals, sparse tensors and types of under a byte."""

import ml_dtypes
import numpy as np
import pytest
from harness import assert_close, check_model, compile_model, make_model, normal
from onnx import TensorProto, helper, numpy_helper
from onnx.helper import make_node

NARROW = ["int4", "uint4", "int2", "float4_e2m1fn"]
NARROW += [f"float8_{name}" for name in ("e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz")]


def test_sequences_and_optionals(tmp_path):
    part = [helper.make_tensor_value_info(name, 1, None) for name in ("a", "b")]
    body = helper.make_graph(
        [make_node("Tanh", ["a"], ["b"])], "body", part[:1], part[1:]
    )
    nodes = [
        make_node("SplitToSequence", ["x", "two"], ["parts"]),
        make_node("SequenceErase", ["parts", "one"], ["fewer"]),
        make_node("Optional", ["x"], ["maybe"]),
        make_node("OptionalGetElement", ["maybe"], ["same"]),
        make_node("SequenceInsert", ["fewer", "same", "one"], ["more"]),
        make_node("SequenceMap", ["more"], ["bent"], body=body),
        make_node("ConcatFromSequence", ["bent"], ["joined"], axis=0),
        make_node("SequenceAt", ["bent", "two"], ["third"]),
        make_node("SequenceLength", ["bent"], ["count"]),
    ]
    weights = {"one": np.int64(1), "two": np.int64(2)}
    model = make_model(nodes, {"x": (5, 3)}, ["joined", "third", "count"], weights)
    check_model(model, tmp_path)


def test_a_sequence_becomes_an_output_for_each_element(tmp_path):
    split = make_node("SplitToSequence", ["x"], ["y"], keepdims=0)
    build = compile_model(make_model([split], {"x": (2, 3)}, ["y"]), tmp_path)
    x = normal(1, 2, 3)
    np.testing.assert_equal(build.run({"x": x}), {"y.0": x[:, 0], "y.1": x[:, 1]})


@pytest.mark.parametrize("indices", [[1, 4, 11], [[0, 1], [1, 0], [2, 3]]])
def test_sparse_weights(indices, tmp_path):
    values = numpy_helper.from_array(np.float32([2, -3, 5]), "w")
    sparse = helper.make_sparse_tensor(
        values, numpy_helper.from_array(np.int64(indices)), [3, 4]
    )
    model = make_model([make_node("MatMul", ["x", "w"], ["y"])], {"x": (2, 3)}, ["y"])
    model.graph.sparse_initializer.append(sparse)
    check_model(model, tmp_path)


@pytest.mark.parametrize("name", NARROW)
def test_narrow_weights_and_rounding(name, tmp_path):
    dtype = np.dtype(getattr(ml_dtypes, name))
    code = helper.np_dtype_to_tensor_dtype(dtype)
    limits = (ml_dtypes.iinfo if "int" in name else ml_dtypes.finfo)(dtype)

    def narrow(x):
        x = np.clip(x, float(limits.min), float(limits.max))
        return (np.rint(x) if "int" in name else x).astype(dtype)

    nodes = [
        make_node("DequantizeLinear", ["codes", "scale"], ["w"]),
        make_node("MatMul", ["x", "w"], ["product"]),
        make_node("QuantizeLinear", ["x", "scale"], ["rounded"], output_dtype=code),
        make_node("Cast", ["rounded"], ["y"], to=TensorProto.FLOAT),
    ]
    codes = narrow(normal(301, 3, scale=3))
    weights = {"codes": codes, "scale": np.float32(0.5)}
    model = make_model(nodes, {"x": (1, 301)}, ["product", "y"], weights, opset=25)
    x = (normal(4, 1, 301) * 2.0 ** np.arange(-150, 151).clip(-20, 17)).astype(
        np.float32
    )
    x[0] = np.arange(-150, 151) / 16
    actual = compile_model(model, tmp_path, "--format", "fp32").run({"x": x})
    np.testing.assert_array_equal(actual.pop("y"), narrow(x * 2).astype(np.float32))
    assert_close({"product": x @ codes.astype(np.float32) / 2}, actual, 100)
