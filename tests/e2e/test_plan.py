"""Equal inputs give equal bytes, and a plan stands in for the data."""

import json
import shutil

import networks
from harness import normal, quantize, refusal, save_model, save_samples, snapshot, tool


def products(build):
    """The reports hold times, and the manifest their checksums."""
    files = snapshot(build.folder)
    del files["report.json"], files["report.html"], files["manifest.json"]
    return files


def test_the_same_inputs_give_the_same_bytes(fashion, tmp_path):
    options = ("--name", "fashion", "--calib", networks.FASHION_CALIB, "--format", "8")
    again = quantize(networks.FASHION, tmp_path / "elsewhere", *options)
    assert products(again) == products(fashion("--format", "8"))


def test_plan_rebuilds_the_library_with_no_data(fashion, tmp_path):
    original = fashion()
    again = quantize(
        networks.FASHION, tmp_path / "out", "--plan", original.folder / "plan.json"
    )
    assert products(again) == products(original)


def test_plan_remembers_the_sizes_that_the_data_gave(tmp_path):
    model = save_model(networks.perceptron(shape=("rows", 24)), tmp_path / "open.onnx")
    data = save_samples({"x": normal(4, 3, 24)}, tmp_path / "calib.npz")
    original = quantize(model, tmp_path / "out", "--calib", data)
    plan = ("--plan", original.folder / "plan.json")
    assert products(quantize(model, tmp_path / "again", *plan)) == products(original)
    assert "--dim" in refusal(model, *plan, "--dim", "rows=2", "-o", tmp_path / "other")


def test_an_edited_plan_is_obeyed_in_place(small, tmp_path):
    model, data = small
    build = quantize(model, tmp_path / "out", "--calib", data, "--format", "8")
    before = build.report
    plan = build.plan
    for tensor in plan["tensors"]:
        tensor["format"] = "posit<16,1>"
    (build.folder / "plan.json").write_text(json.dumps(plan))
    assert "plan.json' has changed" in refusal("eval", build.folder, "--data", data)

    tool(
        model, "-o", build.folder, "--plan", build.folder / "plan.json", "--eval", data
    )
    assert build.report["formats"]["weights"] == {"posit<16,1>": 2}
    old, new = (
        r["comparison"]["outputs"][0]["sqnr_db"] for r in (before, build.report)
    )
    assert new > old + 20


def test_a_plan_alone_in_the_output_folder_is_not_in_the_way(fashion, tmp_path):
    plan = shutil.copy(fashion().folder / "plan.json", tmp_path)
    shutil.copy(fashion().folder / "rounded-weights.bin", tmp_path)
    assert products(quantize(networks.FASHION, tmp_path, "--plan", plan)) == products(
        fashion()
    )


def test_a_plan_for_another_model_is_refused(small, tmp_path):
    build = quantize(small[0], tmp_path / "out")
    other = save_model(networks.perceptron(seed=1), tmp_path / "other.onnx")
    message = refusal(
        other, "--plan", build.folder / "plan.json", "-o", tmp_path / "new"
    )
    assert "another model" in message
    assert not (tmp_path / "new").exists()
