"""A failure gives one message and status 1, and changes nothing on disk."""

import json
import resource
import signal
import subprocess

import numpy as np
import pytest
from harness import (
    BIN,
    compile_model,
    execute,
    make_model,
    normal,
    quantize,
    random_samples,
    refusal,
    save_samples,
    snapshot,
)
from onnx import helper


@pytest.fixture
def earlier(small, tmp_path):
    return quantize(small[0], tmp_path / "out", "--emit", "fused").folder


@pytest.fixture
def harmless_refusal(earlier, tmp_path):
    """Tries a build over an earlier one, and into folders that do not exist yet."""

    def attempt(*arguments):
        before = snapshot(tmp_path)
        message = refusal(*arguments, "--emit", "all", "-o", earlier)
        assert refusal(*arguments, "-o", tmp_path / "new/out") == message
        assert snapshot(tmp_path) == before
        assert message.count("\n") == 1
        return message

    return attempt


def rewrite(change):
    return lambda path: path.write_bytes(change(path.read_bytes()))


def make_folder(path):
    path.unlink()
    path.mkdir()


DAMAGE = {
    "missing": lambda path: path.unlink(),
    "empty": rewrite(lambda data: b""),
    "truncated": rewrite(lambda data: data[: len(data) // 2]),
    "text": rewrite(lambda data: b"<html>Not found</html>\n"),
    "folder": make_folder,
}
each_damage = pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)


@each_damage
def test_damaged_model(small, harmless_refusal, damage):
    damage(small[0])
    assert "small.onnx" in harmless_refusal(small[0])
    assert "small.onnx" in refusal("inspect", small[0])


@each_damage
@pytest.mark.parametrize("option", ["--calib", "--eval"])
def test_damaged_data(small, harmless_refusal, damage, option):
    damage(small[1])
    assert "calib.npz" in harmless_refusal(small[0], option, small[1])


@each_damage
def test_damaged_plan(small, earlier, harmless_refusal, tmp_path, damage):
    plan = tmp_path / "saved.json"
    plan.write_bytes((earlier / "plan.json").read_bytes())
    damage(plan)
    assert "saved.json" in harmless_refusal(small[0], "--plan", plan)


@pytest.mark.parametrize("option", ["--calib", "--eval"])
def test_a_flipped_bit_deep_in_the_data(small, harmless_refusal, tmp_path, option):
    data = save_samples({"x": normal(4000, 24)}, tmp_path / "long.npz")
    content = bytearray(data.read_bytes())
    content[len(content) * 3 // 4] ^= 1
    data.write_bytes(content)
    assert "long.npz" in harmless_refusal(small[0], option, data)


def test_nan_late_in_the_calibration_data(small, harmless_refusal, tmp_path):
    x = normal(50, 24)
    x[41, 3] = np.nan
    message = harmless_refusal(
        small[0], "--calib", save_samples({"x": x}, tmp_path / "nan.npz")
    )
    assert "nan.npz: sample 41" in message


def test_a_label_out_of_range_after_the_library_is_written(
    small, harmless_refusal, tmp_path
):
    data = save_samples(
        {"x": normal(3, 24), "labels": [0, 4, 5]}, tmp_path / "labels.npz"
    )
    message = harmless_refusal(small[0], "--eval", data)
    assert "labels.npz: sample 2: the label is 5" in message


def test_data_of_another_shape(small, harmless_refusal, tmp_path):
    data = save_samples({"x": normal(3, 25)}, tmp_path / "wide.npz")
    assert "(3, 25)" in harmless_refusal(small[0], "--calib", data)


@pytest.mark.parametrize("options", [[], ["--emit", "all"]])
def test_a_write_that_fails(small, earlier, tmp_path, options):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    before = snapshot(tmp_path)
    command = [
        BIN / "posit-quantize",
        small[0],
        "-o",
        earlier,
        "--format",
        "fp32",
        *options,
    ]
    result = subprocess.run(
        command, preexec_fn=limit_files, capture_output=True, text=True, check=False
    )
    assert (result.returncode, result.stderr.count("error: ")) == (1, 1), result.stderr
    assert snapshot(tmp_path) == before


@each_damage
@pytest.mark.parametrize("name", ["libsmall.so", "manifest.json"])
def test_damaged_output_folder(small, earlier, tmp_path, damage, name):
    damage(earlier / name)
    assert name in refusal(
        "run", earlier, "--input", small[1], "--output", tmp_path / "y.npz"
    )
    assert not (tmp_path / "y.npz").exists()


def test_edited_or_newer_manifest(earlier):
    path = earlier / "manifest.json"
    manifest = json.loads(path.read_text())
    manifest["outputs"][0]["shape"] = [1, 1]
    path.write_text(json.dumps(manifest))
    assert "edited" in refusal("bench", earlier)
    path.write_text(json.dumps(manifest | {"version": 2}))
    assert "version 2" in refusal("bench", earlier)


def test_missing_output_folder(tmp_path):
    assert "No such file" in refusal("bench", tmp_path / "absent")


def test_an_output_name_is_never_garbled(tmp_path):
    name = "gr\u00f6\u00dfe\x01"
    model = make_model([helper.make_node("Relu", ["x"], [name])], {"x": [2]}, [name])
    build = compile_model(model, tmp_path)
    data = save_samples(random_samples(model), tmp_path / "x.npz")
    output = tmp_path / "y.npz"
    assert "name" in refusal("run", build.folder, "--input", data, "--output", output)
    assert not output.exists()


def test_a_sweep_that_cannot_be_written_leaves_the_earlier_one(small, tmp_path):
    (page := tmp_path / "sweep.html").write_text("earlier")
    before = snapshot(tmp_path)
    limited = ("sh", "-c", 'trap "" XFSZ; ulimit -f 200; exec "$@"', "sh")
    command = (BIN / "posit-quantize", "sweep", small[0], "--formats", "16")
    assert "cannot write" in execute(*limited, *command, "-o", page, status=1).stderr
    assert snapshot(tmp_path) == before


def test_standard_output_on_a_full_disk(small):
    command = ("sh", "-c", 'exec "$@" >/dev/full', "sh", BIN / "posit-quantize")
    message = execute(*command, "inspect", small[0], status=1).stderr
    assert "cannot write to standard output: No space" in message
