"""report.html, as a browser shows it."""

import json
import math
from collections import Counter
from itertools import combinations, pairwise

import browser
import networks
import numpy as np
import pytest
from harness import (
    Build,
    compile_model,
    execute,
    make_model,
    normal,
    quantize,
    random_samples,
    save_samples,
    tool,
)
from onnx.helper import make_node

ALL_CHARTS = {"accuracy", "error", "tensor", "arena", "flash"}


@pytest.fixture(scope="module")
def chromium():
    with browser.launch() as launched:
        yield launched


@pytest.fixture
def show(chromium):
    """Opens a build's page, or a file, and fails the test if the page misbehaves."""
    pages = []

    def open_page(source, **options):
        path = source.folder / "report.html" if isinstance(source, Build) else source
        pages.append(browser.Page(chromium, path, **options))
        return pages[-1]

    yield open_page
    for page in pages:
        page.tab.close()
        assert page.faults == []


def chain(names, size=16):
    """Products with no activation, whose results have these names."""
    nodes = [
        make_node("MatMul", [source, f"w{i}"], [result], name=result)
        for i, (source, result) in enumerate(pairwise(["x", *names]))
    ]
    weights = {
        f"w{i}": np.linalg.qr(normal(size, size, seed=i))[0] for i in range(len(names))
    }
    return make_model(nodes, {"x": (1, size)}, names[-1:], weights)


def test_the_figures_are_those_of_report_json(fashion, show):
    build = fashion()
    report, page = build.report, show(build)
    assert page.data["report"] == report
    assert page.drawn_charts() == ALL_CHARTS
    comparison, baselines = report["comparison"], report["baselines"]
    top = comparison["top1"]
    assert page.text("h1") == "Accuracy holds."
    assert (
        f"Top-1 is {top['library_percent']:.1f}%, against {top['fp32_percent']:.1f}%"
        in page.text("#verdict")
    )

    fp32, *shown = page.rows("accuracy")
    assert fp32["Top-1"] == f"{top['fp32_percent']:.1f}%"
    library = baselines["library"] | {"memory": report["memory"]}
    for row, entry in zip(shown, [library, *baselines["simulated"]], strict=True):
        assert row["Format"] == (
            "this library" if entry is library else f"{entry['format']} (simulated)"
        )
        assert row["dB"] == f"{entry['outputs'][0]['sqnr_db']:.1f}"
        assert row["Top-1"] == f"{entry['top1']['library_percent']:.1f}%"
        assert row["Weight bytes"] == f"{entry['memory']['weight_bytes']:,}"
    assert [point["y"] for point in page.series("error")["dB"]] == [
        layer["sqnr_db"] for layer in comparison["layers"]
    ]
    assert {row["Tensor"]: row["Format"] for row in page.rows("tensors")} == {
        tensor["name"]: tensor["format"] for tensor in build.plan["tensors"]
    }
    assert "Permission is hereby granted" in page.tab.content()


def test_it_fits_a_phone_in_either_theme(fashion, show):
    page = show(fashion(), width=360)
    assert page.fits_its_width()
    page.tab.emulate_media(color_scheme="dark")
    page.tab.wait_for_function("() => Chart.defaults.color === colour('quiet')")
    assert page.drawn_charts() == ALL_CHARTS


def test_the_table_sorts_filters_selects_and_saves(fashion, show):
    build = fashion()
    page = show(build)
    planned = {tensor["name"]: tensor for tensor in build.plan["tensors"]}
    sizes = sorted(math.prod(tensor["shape"]) for tensor in planned.values())
    for expected in (sizes, sizes[::-1]):
        page.press("tensors", "Elements")
        assert page.column("tensors", "Elements") == [f"{size:,}" for size in expected]
    saved = page.save_csv("tensors")
    assert [int(row["Elements"]) for row in saved] == sizes[::-1]
    assert {row["Tensor"] for row in saved} == set(planned)

    page.press("tensors", "Measured dB")
    measured = page.column("tensors", "Measured dB")
    assert measured == sorted(measured, key=lambda text: float(text or "inf"))

    page.tab.fill("#tensors-table input", "HEAD.w")
    assert page.column("tensors", "Tensor") == ["head.weight"]
    page.tab.click("#tensors-table tbody tr:visible")
    assert page.text("#tensor-note").startswith("head.weight: 15,680 values")
    bars = page.series("tensor")["values"]
    assert sum(bar["y"] for bar in bars) == pytest.approx(100)
    page.tab.select_option("#tensor-picker", label="stem.0.weight (weight)")
    assert page.series("tensor")["values"] != bars


def unscale(values, entry):
    """What a plan's entry makes of `values`, whose first axis counts samples."""
    counts = entry.get("scale_shape", [1] * len(entry["shape"]))
    scales = np.reshape(np.float32(entry["scales"]), counts)
    for axis, (count, size) in enumerate(zip(counts, entry["shape"], strict=True)):
        scales = np.repeat(scales, size // count, axis)
    if "shifts" in entry:
        shape = [1] * scales.ndim
        shape[entry.get("shift_axis", -1)] = -1
        scales = scales * np.exp2(np.reshape(entry["shifts"], shape))
    return np.abs(values / scales - entry.get("offset", 0))[values != 0]


def test_histograms_equal_numpy(show, tmp_path):
    # Whole numbers and powers of two, so that every sum is exact.
    gains = np.exp2(np.arange(32) % 6, dtype=np.float32)
    weights = {"w": np.round(normal(32, 32, scale=8)) * gains, "v": normal(32, 32)}
    nodes = [
        make_node("MatMul", ["x", "w"], ["sum"]),
        make_node("Relu", ["sum"], ["h"]),
        make_node("MatMul", ["h", "v"], ["y"]),
    ]
    model = make_model(nodes, {"x": (1, 32)}, ["y"], weights)
    x = np.round(normal(40, 1, 32, scale=50))
    data = save_samples({"x": x}, tmp_path / "test.npz")
    options = ("--format", "posit6e0", "--eval", data, "--compare", "none")
    build = compile_model(model, tmp_path, *options, calibration={"x": x / 16})
    shown = {
        tensor["name"]: tensor["histogram"] for tensor in show(build).data["tensors"]
    }
    values = {name: weight[None] for name, weight in weights.items()}
    values["h"] = np.maximum(x @ weights["w"], 0)
    assert set(shown) == set(values)
    for entry in build.plan["tensors"]:
        own, histogram = values[entry["name"]], shown[entry["name"]]
        magnitudes = unscale(own, entry)
        counts = dict(enumerate(histogram["counts"], histogram["first_bin"]))
        assert Counter(counts) == Counter(np.floor(2 * np.log2(magnitudes)))
        assert histogram["values"] == own.size
        assert histogram["zeros"] == np.sum(own == 0)
        assert histogram["clipped"] == np.sum(magnitudes > 16)
    assert shown["h"]["clipped"] > 0


def find_exponent(code, width, es):
    """The power of two at or under a positive posit, by the Standard's definition."""
    bits = f"{code:0{width - 1}b}"
    run = len(bits) - len(bits.lstrip(bits[0]))
    regime = run - 1 if bits[0] == "1" else -run
    return (regime << es) + int("0" + bits[run + 1 :].ljust(es, "0")[:es], 2)


@pytest.mark.parametrize(("width", "es"), [(8, 0), (8, 2), (12, 1)])
def test_precision_is_the_density_of_codes(width, es, small, show, tmp_path):
    page = show(quantize(small[0], tmp_path / "out", "--format", f"posit{width}e{es}"))
    # maxpos ends the range, and starts no octave.
    codes = Counter(
        find_exponent(code, width, es) for code in range(1, 2 ** (width - 1) - 1)
    )
    curve = page.series("tensor")[f"precision of posit<{width},{es}>"]
    assert len(curve) > 12
    assert [point["y"] for point in curve] == [
        codes[point["x"]].bit_length() for point in curve
    ]


@pytest.mark.parametrize("options", [(), ("--threads", "2"), ("--target", "cortex-m4")])
def test_the_memory_adds_up(options, show, tmp_path):
    build = compile_model(networks.residual(), tmp_path, *options)
    memory, page = build.report["memory"], show(build)
    assert ("ran in qemu" in page.text("#verdict")) == ("--target" in options)
    layers = page.save_csv("layers")
    assert sum(int(layer["Weight bytes"]) for layer in layers) == memory["weight_bytes"]
    entry_bytes = memory["code_bytes"] - sum(
        int(layer["Code bytes"]) for layer in layers
    )
    processor_check = 0 if "--target" in options else 256
    assert 0 < entry_bytes - processor_check < 64 * (len(layers) + 4)

    buffers = page.data["buffers"]
    end = max(buffer["offset"] + buffer["bytes"] for buffer in buffers)
    assert 0 <= memory["arena_bytes"] - end < 64
    for a, b in combinations(buffers, 2):
        if a["first"] <= b["last"] and b["first"] <= a["last"]:
            assert (
                a["offset"] + a["bytes"] <= b["offset"]
                or b["offset"] + b["bytes"] <= a["offset"]
            )
    peak = max(point["y"] for point in page.series("arena")["bytes in use"])
    assert 0 <= memory["arena_lower_bound"] - peak < 64 * len(buffers)
    kernels = json.loads((build.folder / "manifest.json").read_text())["kernels"]
    for buffer in buffers:
        assert (
            buffer["scratch"]
            or buffer["bytes"] == kernels[buffer["first"]]["stored_bytes"]
        )


def test_it_gives_the_advice_and_says_when_int8_wins(show, tmp_path):
    model = chain(["a", "b", "y"], size=32)
    options = ("--format", "posit8e3", "--compare", "int8")
    build = compile_model(
        model, tmp_path, *options, calibration=random_samples(model, 32)
    )
    diagnosis, page = build.report["diagnosis"], show(build)
    assert page.text("h1") == f"Accuracy fell: {diagnosis['symptom']}."
    assert "Simulated int8 wins" in page.text("#verdict")
    assert diagnosis["advice"] in page.text("#verdict")
    assert f"\n  {page.text('#options').strip()}\n" in build.stdout
    assert page.column("culprits", "Tensor") == [
        c["tensor"] for c in diagnosis["culprits"]
    ]


def test_the_verdict_says_what_the_data_is_worth(small, show, tmp_path):
    model, data = small
    first = quantize(model, tmp_path / "first", "--calib", data)
    assert show(first).text("h1") == "Accuracy holds on the calibration samples."
    for options in [(), ("--plan", first.folder / "plan.json")]:
        page = show(quantize(model, tmp_path / "out", *options))
        assert page.text("h1") == "Accuracy on real data is not known."
        assert page.drawn_charts() == ALL_CHARTS - {"accuracy"}
        assert page.column("accuracy", "Format") == ["FP32", "this library"]


def test_fp32_is_exact(small, show, tmp_path):
    page = show(
        quantize(small[0], tmp_path / "out", "--format", "fp32", "--eval", small[1])
    )
    assert "equal FP32's exactly" in page.text("#verdict")
    assert set(page.column("layers", "dB")) == {"exact"}
    assert set(page.column("tensors", "Format")) == {"float32"}
    assert list(page.series("error")) == ["exact"]


def test_a_missed_budget(small, show, tmp_path):
    tool(small[0], "-o", tmp_path / "out", "--max-flash", "100", status=1)
    build = Build(tmp_path / "out.nearest")
    page = show(build)
    assert page.text("h1") == "A budget is missed."
    reached = build.report["memory"]["flash_bytes"]
    assert f"100 bytes, and this build reaches {reached:,} bytes" in page.text(
        "#verdict"
    )


def test_a_library_that_could_not_run(small, show, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    options = ("--calib", small[1], "--target", "cortex-m4")
    page = show(quantize(small[0], tmp_path / "out", *options))
    assert page.text("h1") == "Accuracy was not measured."
    assert "qemu-system-arm" in page.text("#verdict")
    assert page.drawn_charts() == {"tensor", "arena", "flash"}
    assert all(tensor["histogram"] for tensor in page.data["tensors"])


def test_a_model_that_stores_nothing_and_rejects_random_inputs(show, tmp_path):
    page = show(compile_model(networks.quotient(), tmp_path))
    assert page.text("h1") == "Accuracy was not measured."
    assert "comparison with FP32 is skipped" in page.text("#verdict")
    assert page.drawn_charts() == {"flash"}


def test_a_thousand_tensors(show, tmp_path):
    model = chain([f"h{i}" for i in range(501)], size=8)
    build = compile_model(model, tmp_path, "--format", "16")
    page = show(build)
    assert len(page.rows("tensors")) == 1001
    assert page.drawn_charts() == ALL_CHARTS - {"accuracy"}
    assert (build.folder / "report.html").stat().st_size < 1 << 20


def test_names_stay_text(show, tmp_path):
    formulas = ["=1+1", "+A1", "-2", "@SUM(A1)", " =1"]
    markup = [
        "<!--<script>",
        "</script><b id=injected>",
        "<img src=x onerror=alert(1)>",
    ]
    plain = [*markup, 'a,"b";c', "&amp; {{data}} $& `${x}`", "résumé 名前", "*/ ??/ \\"]
    spelled = {
        "a\r\nb": r"a\x0d\x0ab",
        "\t=1": r"\x09=1",
        "\u202e.": r"\xe2\x80\xae.",
        "BYTES": r"b\xffte\xc3",
    }
    output = "</h1><i id=injected>*/"
    model = chain([*formulas, *plain, *spelled, output])
    path = tmp_path / "<u id=injected>.onnx"
    path.write_bytes(model.SerializeToString().replace(b"BYTES", b"b\xffte\xc3"))
    data = save_samples(random_samples(model), tmp_path / "<s id=injected>.npz")
    build = quantize(path, tmp_path / "out", "--format", "4", "--calib", data)

    page = show(build)
    assert page.tab.locator("#injected, img").count() == 0
    assert page.drawn_charts() == ALL_CHARTS
    assert f"output '{output}'" in page.text("h1")
    assert data.name in page.text("#verdict")
    assert path.name in page.text("footer")
    rest = [*plain, *spelled.values(), output]
    assert page.column("layers", "Result") == formulas + rest
    assert page.column("tensors", "Tensor")[1::2] == (formulas + rest)[:-1]
    saved = [row["Result"] for row in page.save_csv("layers")]
    assert saved == [f"'{name}" for name in formulas] + rest

    program = tmp_path / "example"
    sources = (build.folder / "example.c", *build.folder.glob("*.a"))
    execute("cc", "-std=c99", "-Wall", "-Werror", *sources, "-o", program)
    assert execute(program).stdout.startswith(f"{output}:")


def test_a_sweep(show, tmp_path):
    data = ("--calib", networks.FASHION_CALIB, "--eval", networks.FASHION_TEST)
    path = tmp_path / "sweep.html"
    options = (
        "--formats",
        "3,posit<8,1>,16",
        "--compare",
        "int8",
        "--json",
        "-o",
        path,
    )
    result = json.loads(tool("sweep", networks.FASHION, *data, *options).stdout)
    fp32, *rows = result["rows"]
    page = show(path)
    assert (
        page.text("h1") == "Format posit<8,1> is the smallest in which accuracy holds."
    )
    assert page.drawn_charts() == {"sweep"}

    def points(*labels):
        series = page.series("sweep")
        return [(point["x"], point["y"]) for label in labels for point in series[label]]

    assert points("compiled", "simulated") == [
        (row["memory"]["weight_bytes"], row["worst_sqnr_db"]) for row in rows
    ]
    page.tab.select_option("#measure-picker", "Top-1")
    assert points("FP32", "compiled", "simulated") == [
        (row["memory"]["weight_bytes"], row["top1"]["library_percent"])
        for row in [fp32, *rows]
    ]
    assert page.column("sweep", "Format")[-1] == "int8 (simulated)"
    assert [float(row["dB"]) for row in page.save_csv("sweep")[1:]] == [
        row["worst_sqnr_db"] for row in rows
    ]
