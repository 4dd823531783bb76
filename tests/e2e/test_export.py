"""A build, as a test bench's folder and as ONNX."""

import networks
import numpy as np
import onnx
import onnxruntime
import posit_quantize as pq
import pytest
from harness import (
    compile_model,
    decibels,
    execute,
    make_model,
    normal,
    quantize,
    random_samples,
    refusal,
    run_reference,
    save_samples,
    snapshot,
    tool,
)
from onnx.helper import make_node
from ragged import save_feeds
from recompute import compare_convolutions, load, read_index
from test_posit_hardware import cnn, transformer

IMAGES = {"image": np.load(networks.FASHION_TEST)["image"][:100, np.newaxis]}
FORMATS = [
    (),
    ("--prefer", "speed"),
    ("--format", "posit8"),
    ("--weights", "4", "--activations", "8"),
    ("--arith", "posit"),
    ("--weights", "fp32", "--activations", "8"),
]


def export_bench(build, samples, scratch, *options):
    data = save_samples(samples, scratch / "samples.npz")
    tool("export", build.folder, "--input", data, "-o", scratch / "bench", *options)
    return scratch / "bench"


@pytest.mark.parametrize("options", FORMATS, ids=" ".join)
def test_numpy_recomputes_each_convolution(options, fashion, tmp_path):
    build, samples = fashion(*options), {"image": IMAGES["image"][:3]}
    folder = export_bench(build, samples, tmp_path)
    distances = compare_convolutions(folder)
    assert len(distances) >= 3
    for name, distance in distances.items():
        assert distance.max() <= 1, name
        assert distance.mean() < 0.005, name

    index = read_index(folder)
    tensors = {tensor["name"]: tensor for tensor in index["tensors"]}
    assert (index["version"], index["samples"]) == (1, 3)
    for planned in build.plan["tensors"]:
        for field in ("kind", "format", "shape"):
            assert tensors[planned["name"]][field] == planned[field]
    [output] = index["outputs"]
    np.testing.assert_array_equal(
        load(folder, tensors[output["tensor"]]), build.run(samples)[output["name"]]
    )
    assert {path.name for path in folder.iterdir()} == {"index.json", *index["files"]}
    for tensor in tensors.values():
        stored = np.load(folder / tensor["file"]).ravel()
        words = [int(line, 16) for line in (folder / tensor["mem"]).read_text().split()]
        assert words == stored.view(f"u{stored.itemsize}").tolist()


@pytest.mark.parametrize("options", FORMATS, ids=" ".join)
def test_onnx_is_as_far_from_fp32_as_the_library(options, fashion):
    build = fashion(*options)
    path = build.export()
    onnx.checker.check_model(path, full_check=True)
    assert {node.domain for node in onnx.load(path).graph.node} == {""}
    exact, library, exported = (
        outputs["probabilities"]
        for outputs in (
            run_reference(networks.FASHION, IMAGES),
            build.run(IMAGES),
            run_reference(path, IMAGES),
        )
    )
    assert decibels(exact, exported) == pytest.approx(decibels(exact, library), abs=1)


@pytest.mark.parametrize("rounding", ["nearest", "truncate"])
@pytest.mark.parametrize(
    "name", ["posit4e1", "posit8e0", "posit8", "posit16", "posit32"]
)
def test_onnx_rounds_as_the_library_does_over_the_whole_range(name, rounding, tmp_path):
    rng = np.random.default_rng(0)
    x = normal(1, 1, 2000) * np.exp2(
        rng.uniform(-60, 60, 2000) / rng.choice([1, 8], 2000)
    )
    samples = {
        "x": np.where(np.arange(2000) == 0, 0, x).astype("f4").reshape(1, 100, 20)
    }
    options = "--format", "fp32", "--override", f"stored={name}", "--rounding", rounding
    build = compile_model(networks.relay(100, 20), tmp_path, *options)
    actual = build.run(samples)["y"]
    assert np.any(actual != samples["x"])
    np.testing.assert_array_equal(run_reference(build.export(), samples)["y"], actual)


def test_attention_and_recurrence_are_exported(tmp_path):
    weights = {"w": normal(1, 32, 5, scale=0.4), "r": normal(1, 32, 8, scale=0.4)}
    lstm = make_node("LSTM", ["x", "w", "r"], ["y"], hidden_size=8)
    for model in transformer(), make_model([lstm], {"x": (6, 1, 5)}, ["y"], weights):
        samples = random_samples(model, 16)
        build = compile_model(model, tmp_path, "--format", "6", calibration=samples)
        exported = run_reference(build.export(), samples)["y"]
        library = build.run(samples)["y"]
        exact = run_reference(model, samples)["y"]
        assert decibels(library, exported) > decibels(exact, library) + 10


@pytest.mark.parametrize("width", [9, "width"])
def test_padding_survives_the_optimizer_of_onnx_runtime(width, tmp_path):
    window = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1] * 4}
    nodes = [
        make_node("Conv", ["x", "w"], ["a"], **window),
        make_node("MaxPool", ["a"], ["b"], ceil_mode=1, **window),
        make_node("AveragePool", ["b"], ["c"], **window),
        make_node("Conv", ["c", "w"], ["y"], **window),
    ]
    model = make_model(
        nodes, {"x": (1, 4, 12, width)}, ["y"], {"w": normal(4, 4, 3, 3)}
    )
    sizes = ["--dim", "width=4..20"] if width == "width" else []
    build = compile_model(model, tmp_path, "--format", "16", *sizes)
    feed = {"x": normal(1, 4, 12, 9)}
    [exported] = onnxruntime.InferenceSession(build.export()).run(None, feed)
    [exact] = onnxruntime.InferenceSession(model.SerializeToString()).run(None, feed)
    assert decibels(exact, exported) > 40


def test_the_same_seed_draws_the_same_numbers(tmp_path):
    nodes = [make_node("RandomUniformLike", ["x"], ["y"])]
    build = compile_model(make_model(nodes, {"x": (50,)}, ["y"]), tmp_path)
    samples = {"x": normal(2, 50), "random_seed": np.uint64([3, 2**63 + 5])}
    np.testing.assert_equal(run_reference(build.export(), samples), build.run(samples))


def test_samples_of_several_sizes_follow_each_other(tmp_path):
    model = networks.perceptron(shape=("rows", 24))
    build = compile_model(model, tmp_path, "--dim", "rows=1..5")
    feeds = [{"x": normal(rows, 24)} for rows in (2, 5)]
    pq.export(build.folder, tmp_path / "bench", save_feeds(feeds, tmp_path / "feeds"))
    [x] = [t for t in read_index(tmp_path / "bench")["tensors"] if t["name"] == "x"]
    assert x["sample_shapes"] == [[2, 24], [5, 24]]
    np.testing.assert_array_equal(
        np.load(tmp_path / "bench" / x["file"]),
        np.vstack([f["x"] for f in feeds]).ravel(),
    )


@pytest.mark.parametrize(
    "options",
    ["--target phee-p8 --format 8", "--posit-hooks posit16e1 --rounding truncate"],
)
def test_verilator_replays_the_quire(options, tmp_path):
    samples = random_samples(cnn(), 16)
    build = compile_model(cnn(), tmp_path, *options.split(), calibration=samples)
    folder = export_bench(build, {"x": samples["x"][:3]}, tmp_path, "--trace", 2)
    quire = read_index(folder)["quire"]
    steps = np.load(folder / quire["file"])
    assert {stretch["sample"] for stretch in quire["layers"]} == {0, 1}
    assert sum(stretch["count"] for stretch in quire["layers"]) == len(steps)
    assert steps[0].tolist() == [0, 0, 0]

    execute("verilator", "--binary", "-CFLAGS", "-O0", "quire_bench.sv", cwd=folder)
    run = folder / "obj_dir/Vquire_bench"
    roundings = np.flatnonzero(steps[:, 0] == 2)
    assert f"All {len(roundings)} roundings match" in execute(run, cwd=folder).stdout
    steps[roundings[-1], 1] ^= 1
    np.savetxt(folder / quire["mem"], steps.ravel(), "%x")
    assert f"step {roundings[-1]} gives" in execute(run, cwd=folder, status=-6).stdout

    (folder / "quire_bench.sv").write_text("my own unit")
    for traced in 1, 0:
        export_bench(build, {"x": samples["x"][:1]}, tmp_path, "--trace", traced)
        assert (folder / "quire_bench.sv").read_text() == "my own unit"


def test_it_replaces_only_an_earlier_export(small, tmp_path):
    model, data = small
    build = quantize(model, tmp_path / "out", "--calib", data)
    command = "export", build.folder, "--input", data, "-o", tmp_path / "bench"
    tool(*command)
    (tmp_path / "bench/mine.sv").write_text("mine")
    before = snapshot(tmp_path)
    tool(*command)
    assert "overwritten" in refusal("export", build.folder, "-o", model)
    assert snapshot(tmp_path) == before

    (tmp_path / "bench/index.json").write_text('{"files": ["mine.sv"]}')
    before = snapshot(tmp_path)
    assert "no earlier export" in refusal(*command)
    assert "Not a directory" in refusal(*command[:-1], data)
    assert snapshot(tmp_path) == before


def test_the_ending_and_the_samples_must_agree():
    assert "needs --input" in refusal("export", "out", "-o", "bench", status=2)
    wrong = "export", "out", "-o", "a.onnx", "--input", "x.npy"
    assert "holds no samples" in refusal(*wrong, status=2)


@pytest.mark.parametrize("options", FORMATS[1:4], ids=" ".join)
def test_pytorch_rounds_as_the_plan_says(options, fashion, tmp_path):
    torch = pytest.importorskip("torch")
    from posit_quantize.torch import load_rounding

    build = fashion(*options)
    folder = export_bench(build, {"image": IMAGES["image"][:1]}, tmp_path)
    modules = load_rounding(build.folder, channel_axis=0)
    for tensor in read_index(folder)["tensors"]:
        if "width" not in tensor:
            continue
        stored = torch.tensor(load(folder, tensor)).float()
        if tensor["kind"] == "activation":
            stored = stored.movedim(-1, 0)
        x = (stored * 1.000002).requires_grad_()
        rounded = modules[tensor["name"]](x)
        torch.testing.assert_close(rounded, stored, rtol=1e-6, atol=0)
        rounded.sum().backward()
        assert x.grad.median() == pytest.approx(1)
