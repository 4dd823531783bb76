"""The Python package builds what the command builds, from whatever holds the data."""

import os
import tracemalloc
import warnings

import harness
import networks
import numpy as np
import onnx
import posit_quantize as pq
import pytest
from harness import make_model, normal, parse_json, save_model, save_samples, tool
from onnx.helper import make_node
from onnxruntime.quantization import CalibrationDataReader

MODEL = networks.perceptron(shape=("batch", 24))
X = normal(20, 24)
LABELS = np.arange(20) % 5


class Reader(CalibrationDataReader):
    def __init__(self, feeds):
        self.feeds = iter(feeds)

    def get_next(self):
        return next(self.feeds, None)


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    """The command's build, calibrated on X."""
    scratch = tmp_path_factory.mktemp("command")
    options = ("--name", "net", "--format", "8", "--compare", "none")
    return harness.compile_model(MODEL, scratch, *options, calibration={"x": X})


def read_library(build):
    return (build.folder / "libnet.a").read_bytes()


FORMS = {
    "array": lambda: X,
    "strided doubles": lambda: np.repeat(X.astype(">f8"), 2, axis=1)[:, ::2],
    "column-major": lambda: np.asfortranarray(X),
    "long doubles": lambda: X.astype(np.longdouble),
    "read-only": lambda: np.frombuffer(X.tobytes(), X.dtype).reshape(X.shape),
    "dict": lambda: {"x": X},
    "pair": lambda: (X, LABELS),
    "path": lambda: save_samples({"x": X}, "x.npz"),
    "rows": lambda: iter(X),
    "lists of numbers": lambda: X.tolist(),
    "uneven batches": lambda: (X[i : i + 8] for i in range(0, 20, 8)),
    "loader": lambda: [[X[i : i + 8], LABELS[i : i + 8]] for i in range(0, 20, 8)],
    "reader": lambda: Reader({"x": row[None]} for row in X),
}


@pytest.mark.parametrize("form", FORMS)
def test_data_gives_the_commands_library(form, command):
    build = pq.quantize(MODEL, FORMS[form](), name="net", format=8, compare="none")
    assert read_library(build) == read_library(command)
    assert build.report["comparison"]["samples"] == 20
    assert build.plan["tensors"] == command.plan["tensors"]


@pytest.mark.parametrize("form", ["pair", "loader", "items"])
def test_labels(form, command):
    data = zip(X + 0.5, LABELS, strict=True) if form == "items" else FORMS[form]()
    inputs = X + 0.5 if form == "items" else X
    scores = harness.run_reference(MODEL, {"x": inputs[:, None]})["y"][:, 0]
    with warnings.catch_warnings(action="ignore"):
        top1 = pq.evaluate(command.folder, data).report["comparison"]["top1"]
    assert top1["fp32_percent"] == pytest.approx(
        100 * np.mean(scores.argmax(1) == LABELS)
    )


def test_a_feed_with_no_common_batch_is_one_sample():
    nodes = [make_node("MatMul", ["a", "b"], ["y"])]
    model = make_model(nodes, {"a": ("rows", 4), "b": (4, 2)}, ["y"])
    feeds = [{"a": normal(3, 4, seed=i), "b": normal(4, 2, seed=i)} for i in range(5)]
    build = pq.quantize(model, Reader(feeds), format="fp32")
    assert build.report["comparison"]["samples"] == 5
    (y,) = build.session().run(None, feeds[0])
    np.testing.assert_allclose(y, feeds[0]["a"] @ feeds[0]["b"], atol=1e-5)


def test_an_iterable_is_not_held_in_memory():
    model = make_model([make_node("Relu", ["x"], ["y"])], {"x": (1, 16384)}, ["y"])
    tracemalloc.start()
    samples = (np.full(16384, i, np.float32) for i in range(400))
    build = pq.quantize(model, samples, format="fp32")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert build.report["comparison"]["samples"] == 400
    assert peak < 400 * 16384 * 4 / 10


def test_an_array_is_neither_copied_nor_written(tmp_path, monkeypatch):
    model = make_model([make_node("Relu", ["x"], ["y"])], {"x": (1, 16384)}, ["y"])
    samples = normal(100, 16384)
    scratch = tmp_path / "tmp"
    scratch.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    monkeypatch.delattr("tempfile.TemporaryFile")
    written = set()
    tracemalloc.start()
    pq.quantize(
        model,
        samples,
        format="fp32",
        progress=lambda *_: written.update(scratch.glob("*/*")),
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [path.name for path in written] == ["model.onnx"]
    assert peak < samples.nbytes / 10


def test_one_iterable_serves_as_both_sets():
    rows = iter(X)
    with warnings.catch_warnings(action="ignore"):
        build = pq.quantize(MODEL, rows, rows, format=8, compare="none")
    assert build.report["comparison"]["samples"] == 20


def test_a_model_in_memory(command, tmp_path):
    build = pq.quantize(MODEL.SerializeToString(), X, name="net", format=8)
    assert build.folder == tmp_path / "net.posit"
    assert read_library(build) == read_library(command)
    assert build.plan["model"]["path"] == "<model>"
    assert build.report == parse_json((build.folder / "report.json").read_text())
    assert build.report["comparison"]["data_path"] == "<calib>"
    assert "<calib>" in str(build)
    fresh = normal(7, 24, seed=9)
    assert pq.evaluate(build, fresh).report["comparison"]["samples"] == 7
    with pytest.raises(pq.Error, match="give the original model"):
        pq.evaluate(build.folder, fresh)
    assert pq.evaluate(build.folder, fresh, model=MODEL).report["name"] == "net"


def test_keywords_are_the_commands_options():
    path = save_model(MODEL, "run")
    build = pq.quantize(
        path,
        output="-out",
        weights="posit<8,1>",
        override={"*": 16},
        shape={"x": (2, 24)},
        without=["shifts", "offsets"],
        emit=("fused", "asm"),
        max_flash=2**20,
        selftest=True,
        arith=None,
    )
    options = (
        "--weights posit<8,1> --override *=16 --shape x=2x24 --without shifts,offsets "
        "--emit fused --emit asm --max-flash 1M --selftest"
    )
    same = harness.quantize(save_model(MODEL, "run.onnx"), "same", *options.split())
    files, expected = harness.snapshot(build.folder), harness.snapshot(same.folder)
    assert files.keys() == expected.keys()
    assert files["librun.a"] == expected["librun.a"]
    assert build.report["budgets"] == same.report["budgets"]


def test_inspect():
    printed = tool("inspect", networks.FASHION, "--dim", "batch=3", "--json").stdout
    result = pq.inspect(onnx.load(networks.FASHION), dim={"batch": 3})
    assert result.report == parse_json(printed)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_dorp": 1}, "no option 'max_dorp'; did you mean 'max_drop'"),
        ({"format": "posit99"}, "--format"),
        ({"selftest": "no"}, "True or False"),
        ({"format": True}, "takes F"),
        ({"name": "a\0b"}, "null character"),
        ({"plan": {}}, "takes a path, not dict"),
        ({"help": True}, "no option 'help'"),
        ({"min_metric": 1}, "each need the other"),
    ],
)
def test_wrong_usage_leaves_an_iterable_unread(options, message):
    rows = iter(X)
    with pytest.raises(pq.UsageError, match=message):
        pq.quantize(MODEL, rows, **options)
    assert len(list(rows)) == len(X)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([], "<calib>: it gave no samples"),
        ({}, "<calib>: it holds no arrays"),
        (X[:0], "<calib>: .*no samples"),
        (X[:, :23], r"<calib>: .*does not fit input 'x'"),
        ([X[0], X[1, :23]], r"<calib>: .*sample 1.*23"),
        ([{"x": X[0]}, {"z": X[0]}], "item 1: it holds"),
        ([np.arange(24), X[0]], "item 1: .*first held int64"),
        (["a.png"], "item 0: .*not real numbers"),
        ((X[0], X[1]), r"must be \(inputs, labels\)"),
        ([X[0], X[0] * np.nan], "<calib>: sample 1 .*NaN"),
        ("missing.npz", "missing.npz"),
    ],
)
def test_bad_data(data, message):
    with pytest.raises(pq.Error, match=message):
        pq.quantize(MODEL, data)
    assert os.listdir() == []


def test_a_bad_model():
    with pytest.raises(pq.Error, match="'<model>'.* not an ONNX model"):
        pq.quantize(b"not a model")
    with pytest.raises(TypeError, match="not int"):
        pq.quantize(3)


def test_warnings_are_warnings(capfd):
    with pytest.warns(pq.QuantizeWarning, match="not fitted to data") as caught:
        pq.quantize(MODEL, format=8)
    assert caught[0].filename == __file__
    assert capfd.readouterr() == ("", "")


def closeness(session):
    """In dB, on samples that the package is never given."""
    x = normal(16, 24, seed=5)
    expected = harness.run_reference(MODEL, {"x": x[None]})["y"][0]
    return harness.decibels(expected, session.run(None, {"x": x})[0])


def test_a_metric_chooses_the_widths():
    sizes = []
    for limit in (15, 50):
        build = pq.quantize(
            MODEL, X, metric=closeness, min_metric=limit, compare="none"
        )
        (check,) = build.report["budgets"]
        assert check["measured"] == closeness(build.session()) >= limit
        sizes.append(build.report["memory"]["bits_per_weight"])
    assert sizes[0] < 8 < sizes[1]


def test_a_missed_metric(tmp_path):
    lent = []

    def metric(session):
        lent.append(session)
        return 0.25

    with pytest.raises(pq.BudgetError, match="min_metric is 1, .* 0.25") as caught:
        pq.quantize(MODEL, X, output="out", metric=metric, min_metric=1, compare="none")
    assert caught.value.nearest.folder == tmp_path / "out.nearest"
    assert os.listdir() == ["out.nearest"]
    with pytest.raises(pq.Error, match="ended when the metric returned"):
        lent[0].run(None, {"x": X})


def test_an_exception_in_a_metric_passes_through():
    with pytest.raises(ZeroDivisionError):
        pq.quantize(MODEL, X, metric=lambda session: 1 / 0, min_metric=1)
    assert os.listdir() == []
