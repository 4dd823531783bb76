"""The report's figures, computed again with NumPy, and what it says of its data."""

import re
import shutil

import networks
import numpy as np
import onnx
import pytest
from harness import (
    ROOT,
    Build,
    assert_close,
    compile_model,
    decibels,
    execute,
    make_model,
    normal,
    parse_json,
    quantize,
    random_samples,
    refusal,
    run_reference,
    save_model,
    save_samples,
    snapshot,
    tool,
)
from onnx.helper import make_node


def what_eval_repeats(report):
    del report["comparison"]["latency"], report["baselines"], report["diagnosis"]
    del report["usage"], report["sensitivity"]
    return report


def test_figures_match_numpy(fashion):
    build = fashion("--format", "8")
    samples, labels = networks.load_fashion_test()
    expected = run_reference(networks.FASHION, samples)["probabilities"]
    actual = build.run(samples)["probabilities"]
    choices, reference_choices = actual.argmax(-1).ravel(), expected.argmax(-1).ravel()

    assert build.report["version"] == 1
    comparison = build.report["comparison"]
    assert (comparison["data"], comparison["samples"]) == ("evaluation", len(labels))
    del comparison["top1"]["change_interval"], comparison["top1"]["change_points"]
    assert comparison["top1"] == {
        "output": "probabilities",
        "library_percent": pytest.approx(100 * np.mean(choices == labels)),
        "fp32_percent": pytest.approx(100 * np.mean(reference_choices == labels)),
        "agreement_percent": pytest.approx(100 * np.mean(choices == reference_choices)),
    }
    (output,) = comparison["outputs"]
    assert output["sqnr_db"] == pytest.approx(decibels(expected, actual), abs=0.01)
    assert output["max_error"] == pytest.approx(
        np.abs(actual - expected).max(), abs=1e-5
    )
    assert re.search(rf"probabilities +{output['sqnr_db']:.1f} ", build.stdout)
    assert re.search(rf"top-1 +{100 * np.mean(choices == labels):.1f}%", build.stdout)


def test_bytes_match_the_files(fashion):
    build = fashion("--format", "8")
    memory = build.report["memory"]
    header = (build.folder / "fashion.h").read_text()
    assert f"#define fashion_ARENA_BYTES {memory['arena_bytes']}\n" in header
    assert 0 < memory["arena_lower_bound"] <= memory["arena_bytes"]
    assert memory["weight_bytes"] < (build.folder / "libfashion.a").stat().st_size
    sizes = execute("size", "--totals", build.folder / "libfashion.a").stdout
    total = memory["flash_bytes"] + memory["optional_flash_bytes"]["trace"]
    # Unlike size, the report counts the padding that aligns each function.
    assert 0 <= total - int(sizes.split()[-3]) < 16 * len(build.plan["tensors"])
    assert memory["flash_bytes"] == memory["code_bytes"] + memory["weight_bytes"]
    # Folding the batch norms removes a few hundred of the file's weights.
    stored = sum(
        4 * np.prod(w.dims) for w in onnx.load(networks.FASHION).graph.initializer
    )
    assert 0.98 * stored <= memory["fp32_weight_bytes"] <= stored


def posit8e0_values():
    """From the definition: a run of equal bits gives the power of two, the rest a fraction."""
    values = []
    for code in range(1, 128):
        bits = f"{code:07b}"
        run = len(bits) - len(bits.lstrip(bits[0]))
        fraction = bits[run + 1 :]
        power = run - 1 if bits[0] == "1" else -run
        values.append(2.0**power * (1 + int(fraction or "0", 2) / 2 ** len(fraction)))
    return np.array([-value for value in reversed(values)] + [0.0] + values)


def test_layer_error_matches_numpy(tmp_path):
    model = networks.perceptron()
    samples = random_samples(model, 32)
    options = ("--weights", "fp32", "--activations", "posit8e0")
    build = compile_model(model, tmp_path, *options, calibration=samples)
    hidden, last = build.report["comparison"]["layers"]
    assert (hidden["name"], hidden["nodes"]) == ("relu1_out", ["gemm0", "relu1"])
    assert (hidden["format"], last["format"]) == ("posit<8,0>", "float32")

    model.graph.output.append(onnx.helper.make_empty_tensor_value_info("relu1_out"))
    exact = run_reference(model, samples)["relu1_out"].astype(np.float64)
    (entry,) = (
        tensor for tensor in build.plan["tensors"] if tensor["name"] == "relu1_out"
    )
    grid = (posit8e0_values() + entry["offset"]) * entry["scales"][0]
    factors = 2.0 ** np.array(entry.get("shifts", 0))
    rounded = grid[np.abs((exact / factors)[..., None] - grid).argmin(-1)] * factors
    assert hidden["sqnr_db"] == pytest.approx(decibels(exact, rounded), abs=0.01)


def test_eval_repeats_the_comparison_and_writes_nothing(fashion, tmp_path):
    build = fashion("--format", "8")
    before = snapshot(build.folder)
    printed = tool(
        "eval", build.folder, "--data", networks.FASHION_TEST, "--json", cwd=tmp_path
    )
    assert what_eval_repeats(parse_json(printed.stdout)) == what_eval_repeats(
        build.report
    )
    assert snapshot(build.folder) == before


def test_eval_finds_a_moved_model_by_option_and_checks_it(small, tmp_path):
    model, data = small
    build = quantize(model, tmp_path / "out", "--calib", data)
    moved = shutil.move(model, tmp_path / "moved.onnx")
    assert "--model" in refusal("eval", build.folder, "--data", data)
    printed = tool(
        "eval", build.folder, "--data", data, "--model", moved, "--json"
    ).stdout
    assert (
        parse_json(printed)["comparison"]["outputs"]
        == build.report["comparison"]["outputs"]
    )
    save_model(networks.perceptron(seed=1), model)
    assert "another model" in refusal("eval", build.folder, "--data", data)


def test_json_option_prints_the_report(small, tmp_path):
    build = quantize(small[0], tmp_path / "out", "--json")
    assert parse_json(build.stdout) == build.report


def test_calibration_data_is_not_passed_off_as_held_out(small, tmp_path):
    data = save_samples(
        {"x": normal(6, 24), "labels": np.arange(6) % 5}, tmp_path / "both.npz"
    )
    build = quantize(small[0], tmp_path / "out", "--calib", data)
    assert build.report["comparison"]["data"] == "calibration"
    assert build.report["comparison"]["top1"]["library_percent"] is None
    assert "not held out" in build.stdout

    build = quantize(small[0], tmp_path / "out", "--calib", data, "--eval", data)
    assert build.report["comparison"]["data"] == "calibration"
    assert "not held out" in build.stdout


def test_bare_command_needs_no_data(tmp_path):
    shutil.copy(networks.FASHION, tmp_path / "my-net.onnx")
    printed = tool("my-net.onnx", cwd=tmp_path)
    assert "synthetic" in printed.stdout
    assert printed.stderr == ""
    folder = tmp_path / "my_net.posit"
    assert set(snapshot(folder)) == {
        *("my_net.h", "libmy_net.a", "libmy_net.so", "example.c"),
        *("plan.json", "report.json", "report.html", "manifest.json"),
    }
    build = Build(folder)
    assert build.report["comparison"]["data"] == "synthetic"
    assert all(
        name.startswith("posit<16,") for name in build.report["formats"]["activations"]
    )
    assert any(
        name.startswith("posit<8,") for name in build.report["formats"]["weights"]
    )
    samples = networks.load_fashion_test()[0]
    assert_close(run_reference(networks.FASHION, samples), build.run(samples), 25)


def test_rejected_synthetic_inputs_only_skip_the_comparison(tmp_path):
    build = compile_model(networks.quotient(), tmp_path)
    assert re.search("warning: .*skipped.*divided by zero", build.stderr)
    assert build.report["comparison"] is None
    a, b = np.full((2, 1, 32), 12, np.int32), np.full((2, 1, 32), 5, np.int32)
    np.testing.assert_array_equal(build.run({"a": a, "b": b})["y"], a // b)

    assert "--input" in refusal("bench", build.folder)
    b[1, 0, 7] = 0
    data = save_samples({"a": a, "b": b}, tmp_path / "zero.npz")
    tool("bench", build.folder, "--input", data)
    assert re.search(
        "zero.npz: sample 1: .*zero", refusal("eval", build.folder, "--data", data)
    )
    assert "sample 1" in refusal(
        "run", build.folder, "--input", data, "--output", tmp_path / "y"
    )
    assert not (tmp_path / "y").exists()


def test_a_synthetic_token_out_of_range_only_skips_the_comparison(tmp_path):
    # The ids start at 100, which synthetic ones do not reach.
    nodes = [
        make_node("Sub", ["ids", "first"], ["rows"]),
        make_node("Gather", ["table", "rows"], ["y"]),
    ]
    weights = {"first": np.int64(100), "table": normal(10, 16)}
    model = make_model(nodes, {"ids": (np.int64, (1, 4))}, ["y"], weights)
    build = compile_model(model, tmp_path, "--format", "16")
    assert re.search("warning: .*skipped.*index is out of range", build.stderr)
    assert build.report["comparison"] is None
    samples = {"ids": np.array([[[100, 109, 103, 103]]])}
    assert_close(run_reference(model, samples), build.run(samples), 60)


def test_nan_is_counted_and_an_all_zero_output_is_exact(tmp_path):
    nodes = [make_node("Sqrt", ["x"], ["root"]), make_node("Sub", ["x", "x"], ["zero"])]
    samples = {"x": normal(4, 1, 9)}
    model = make_model(nodes, {"x": (1, 9)}, ["root", "zero"])
    build = compile_model(
        model, tmp_path, "--eval", save_samples(samples, tmp_path / "x.npz")
    )
    root, zero = build.report["comparison"]["outputs"]
    assert root["nans"] == np.sum(samples["x"] < 0)
    assert f"{root['nans']} NaN" in build.stdout
    assert "warning: output 'root' is NaN" in build.stderr
    assert (zero["exact"], zero["sqnr_db"], zero["max_error"]) == (True, None, 0)


def test_labels_that_no_output_can_use_get_a_warning(tmp_path):
    model = make_model([make_node("Relu", ["x"], ["y"])], {"x": (1, 3, 3)}, ["y"])
    data = save_samples({"x": normal(2, 3, 3), "labels": [0, 1]}, tmp_path / "x.npz")
    build = compile_model(model, tmp_path, "--eval", data)
    assert "labels are not used" in build.stderr
    assert build.report["comparison"]["top1"] is None


def test_names_stay_text(tmp_path):
    names = ['*/ "é" {0} %s', "\x1b[2J\n"]
    nodes = [make_node("Tanh", ["x"], [name], name) for name in names]
    model = make_model(nodes, {"x": (1, 4)}, names)
    build = compile_model(model, tmp_path)
    assert [o["name"] for o in build.report["comparison"]["outputs"]] == names
    assert "\x1b" not in build.stdout
    assert list(build.run({"x": normal(1, 1, 4)})) == names


def test_a_manifest_from_before_flash_bytes_still_opens(small, tmp_path):
    folder = tmp_path / "out"
    folder.mkdir()
    old = ROOT / "tests/e2e/data/manifest-without-code-bytes.json"
    shutil.copy(old, folder / "manifest.json")
    (folder / "plan.json").write_text("an earlier build's")
    # Only a manifest that opens lets a build replace the files that it lists.
    assert quantize(small[0], folder).plan["name"] == "small"
