"""What `bench --profile` says about each kernel."""

import pytest
from harness import compile_model, make_model, normal, parse_json, tool
from onnx.helper import make_node


def build_layers(scratch, *options):
    nodes = [
        make_node("MatMul", ["x", "a"], ["h"], name="large"),
        make_node("Relu", ["h"], ["r"], name="clip"),
        make_node("MatMul", ["r", "b"], ["y"], name="small"),
    ]
    weights = {"a": normal(96, 32), "b": normal(32, 4)}
    model = make_model(nodes, {"x": (8, 96)}, ["y"], weights)
    return compile_model(model, scratch, "--format", "posit8e0", *options).folder


def test_kernels_have_their_nodes_and_multiply_adds(tmp_path):
    folder = build_layers(tmp_path)
    kernels = parse_json(tool("bench", folder, "--profile", "--json").stdout)["kernels"]
    assert [(kernel["nodes"], kernel["multiply_adds"]) for kernel in kernels] == [
        (["large", "clip"], 8 * 96 * 32),
        (["small"], 8 * 32 * 4),
    ]
    assert all(kernel["latency"]["runs"] > 0 for kernel in kernels)
    assert sum(kernel["share"] for kernel in kernels) == pytest.approx(1)

    *_, first, second = tool("bench", folder, "--profile").stdout.splitlines()
    assert "24,576" in first and first.endswith("large and 1 more")
    assert kernels[1]["function"] in second and second.endswith("small")


def test_instructions_of_the_kernels_add_up_to_the_call(tmp_path):
    folder = build_layers(tmp_path, "--target", "rv32imc")
    result = parse_json(tool("bench", folder, "--profile", "--json").stdout)
    large, small = (kernel["instructions"] for kernel in result["kernels"])
    assert large > 8 * 96 * 32 and large > small > 8 * 32 * 4
    assert large + small == pytest.approx(result["instructions"], abs=50)
