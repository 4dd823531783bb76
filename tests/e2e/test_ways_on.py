"""A refusal groups its problems, and gives options that work."""

import shlex

import networks
import numpy as np
from harness import (
    assert_close,
    make_model,
    normal,
    quantize,
    refusal,
    run_reference,
    save_model,
    tool,
)
from onnx.helper import make_node


def follow(model, scratch, **values):
    """Builds with the options that the refusal gives."""
    path = save_model(model, scratch / "model.onnx")
    message = refusal(path, "-o", scratch / "out")
    advice = message.partition("To go on, add: ")[2].strip()
    assert advice in tool("inspect", path).stdout
    for placeholder, value in values.items():
        advice = advice.replace(f"={placeholder}", f"={value}")
    return message, quantize(path, scratch / "out", *shlex.split(advice))


def test_each_open_size_is_named_once(tmp_path):
    inputs = {f"past{i}": (1, "heads", "past length") for i in range(30)}
    model = make_model([make_node("Sum", list(inputs), ["y"])], inputs, ["y"])
    message, build = follow(model, tmp_path, N=3)
    assert message.count("is open") == message.count("and 29 more") == 2
    assert build.plan["model"]["dims"] == {"heads": 3, "past length": 3}


def test_the_input_to_make_constant(tmp_path):
    nodes = [
        make_node("Neg", ["a"], ["axes"]),
        make_node("ReduceSum", ["x", "axes"], ["y"]),
    ]
    model = make_model(nodes, {"x": (2, 3), "a": (np.int64, (1,))}, ["y"])
    assert follow(model, tmp_path, VALUE=1)[1].plan["model"]["constants"] == {"a": "1"}


def test_the_tensors_before_an_unknown_op(tmp_path):
    net = networks.Layers()
    odd = net.dense(net.op("Relu", net.dense("x", 4, 8)), 8, 3, output="it's a, b")
    net.op("Relu", net.op("Unheard", odd, net.dense("x", 4, 2, output="c")), output="y")
    _, build = follow(net.model((1, 4)), tmp_path)
    assert build.plan["model"]["outputs"] == ["it's a, b", "c"]


def test_the_front_of_a_graph_is_cut(tmp_path):
    net = networks.Layers()
    x = net.op("Relu", net.op("Exp", "x", output="front"))
    net.dense(net.op("Relu", net.dense(x, 4, 8)), 8, 3, output="y")
    model, x = net.model((1, 4)), normal(3, 1, 4)
    path = save_model(model, tmp_path / "model.onnx")
    build = quantize(path, tmp_path / "out", "--inputs", "front", "--format", "fp32")
    assert_close(run_reference(model, {"x": x}), build.run({"front": np.exp(x)}), 100)
    quantize(path, tmp_path / "again", "--plan", build.folder / "plan.json")

    model.graph.node[0].op_type = "Unheard"
    assert "add: --inputs front" in refusal(save_model(model, path))
    assert "--shape front=SHAPE" in refusal(path, "--inputs", "front")
    quantize(path, tmp_path / "cut", "--inputs", "front", "--shape", "front=1x4")
