"""The widths that the tool chooses by default, under budgets, and as overridden."""

import networks
import numpy as np
import pytest
from harness import (
    compile_model,
    decibels,
    make_model,
    normal,
    parse_json,
    quantize,
    random_samples,
    refusal,
    run_reference,
    tool,
)
from onnx.helper import make_node


def widths(build):
    return {
        entry["name"]: int(entry["format"].removeprefix("posit<").split(",")[0])
        for entry in build.plan["tensors"]
        if entry["format"] != "fp32"
    }


def branches(fragile=False):
    """`loud` makes the output, and `quiet` a thousandth of it.

    If `fragile`, the small differences of `hidden` from 30 are all that count.
    """
    nodes = [
        make_node("Gemm", ["x", "w_in", "lift"], ["hidden"], name="entry"),
        make_node("Gemm", ["hidden", "loud", "drop"], ["main"], name="main[0]"),
        make_node("MatMul", ["x", "w_side"], ["side"], name="side"),
        make_node("MatMul", ["side", "quiet"], ["aside"], name="aside"),
        make_node("Add", ["aside", "main"], ["y"]),
    ]
    lift = np.where(np.arange(128) % 2, 30, -30).astype(np.float32) * fragile
    loud = normal(128, 128, scale=0.1, seed=1)
    weights = {
        "w_in": normal(64, 128, scale=0.1),
        "lift": lift,
        "loud": loud,
        "drop": -lift @ loud,
        "w_side": normal(64, 128, scale=0.1, seed=2),
        "quiet": normal(128, 128, scale=1e-4, seed=3),
    }
    return make_model(nodes, {"x": (64, 64)}, ["y"], weights)


def build_and_measure(model, scratch, *options):
    calibration = random_samples(model, 40)
    build = compile_model(
        model, scratch, "--compare", "none", *options, calibration=calibration
    )
    unseen = random_samples(model, 20, seed=1)
    return build, decibels(run_reference(model, unseen)["y"], build.run(unseen)["y"])


def test_the_default_widens_only_what_spoils_the_output(tmp_path):
    tame, _ = build_and_measure(branches(), tmp_path)
    assert set(widths(tame).values()) == {8}

    model = branches(fragile=True)
    _, narrow = build_and_measure(model, tmp_path, "--format", "8")
    build, mixed = build_and_measure(model, tmp_path)
    assert [name for name, width in widths(build).items() if width > 8] == ["hidden"]
    assert narrow < 22
    assert mixed > 30


def test_more_decibels_take_more_bytes_and_go_where_they_count(tmp_path):
    sizes = []
    for floor in (26, 36, 55):
        build, measured = build_and_measure(branches(), tmp_path, "--min-sqnr", floor)
        assert floor <= measured < floor + 12
        assert widths(build)["quiet"] < widths(build)["loud"]
        sizes.append(build.report["memory"]["weight_bytes"])
    assert sizes[0] < sizes[1] < sizes[2]


def test_flash_is_saved_where_it_costs_least(tmp_path):
    model = branches()
    default, best = build_and_measure(model, tmp_path)
    limit = default.report["memory"]["flash_bytes"] - 9000
    build, measured = build_and_measure(model, tmp_path, "--max-flash", limit)
    assert limit - 6000 < build.report["memory"]["flash_bytes"] <= limit
    assert widths(build)["loud"] == 8
    assert measured > best - 1


def test_ram_takes_back_a_widened_activation(tmp_path):
    model = branches(fragile=True)
    narrow, _ = build_and_measure(model, tmp_path, "--format", "8")
    default, _ = build_and_measure(model, tmp_path)
    limit = narrow.report["memory"]["arena_bytes"]
    assert default.report["memory"]["arena_bytes"] > limit
    build, _ = build_and_measure(model, tmp_path, "--max-ram", limit)
    assert build.report["memory"]["arena_bytes"] <= limit


def test_a_drop_budget_narrows_the_bundled_model(fashion):
    report = fashion("--max-drop", "2", "--compare", "none").report
    top1 = report["comparison"]["top1"]
    assert top1["library_percent"] >= top1["fp32_percent"] - 2
    assert report["memory"]["bits_per_weight"] < 6


def test_overrides_are_obeyed_under_a_budget_and_the_last_wins(tmp_path):
    overrides = ("w_*=posit12e1", "w_side=5", "main[0]=posit<9,2>", "side=fp32")
    options = [word for text in overrides for word in ("--override", text)]
    build, _ = build_and_measure(branches(), tmp_path, "--min-sqnr", "15", *options)
    formats = {entry["name"]: entry["format"] for entry in build.plan["tensors"]}
    assert formats["w_in"] == "posit<12,1>"
    # The node `main[0]` reads one weight, and the node `side` another.
    assert formats["loud"] == "posit<9,2>"
    assert formats["w_side"] == formats["side"] == "fp32"


@pytest.mark.parametrize("pattern", ["nothing*", "[", "x"])
def test_an_override_must_match_a_stored_tensor(pattern, small, tmp_path):
    message = refusal(small[0], "-o", tmp_path / "out", "--override", f"{pattern}=8")
    assert f"the override '{pattern}' matches no stored tensor" in message


def test_a_core_with_no_fpu_pays_more_for_wide_products(tmp_path):
    net = networks.Layers()
    x = net.conv_relu(net.conv_relu("x", 3, 8, 3), 8, 8, 3)
    x = net.op("Flatten", net.op("MaxPool", x, kernel_shape=[4, 4], strides=[4, 4]))
    net.dense(net.op("Relu", net.dense(x, 128, 64)), 64, 10, output="y")
    model = net.model((1, 3, 16, 16))
    samples = random_samples(model, 32)
    # With the nearest codes, there is error enough to be worth some widening.
    nearest = "--without", "compensation"
    host = compile_model(model, tmp_path, *nearest, calibration=samples)
    home = host.folder.parent

    def count_instructions(*options):
        folder = tmp_path / "core"
        quantize(home / "model.onnx", folder, "--target", "cortex-m3", *options)
        return parse_json(tool("bench", folder, "--json").stdout)["instructions"]

    borrowed = count_instructions("--plan", host.folder / "plan.json")
    assert count_instructions("--calib", home / "calib.npz", *nearest) < 0.9 * borrowed
