"""The benchmarks run and check their outputs. Their times are not tested."""

import re
import sys

import decoders
import networks
import numpy as np
import pytest
from harness import (
    BIN,
    ROOT,
    compile_model,
    decibels,
    execute,
    make_model,
    normal,
    quantize,
    random_samples,
    run_reference,
    save_model,
    save_samples,
)
from onnx.helper import make_node
from ragged import VaryingGraph


def run_script(name, *arguments, status=0):
    script = (sys.executable, ROOT / "eval/benchmarks" / name)
    return execute(*script, "--tool", BIN / "posit-quantize", *arguments, status=status)


def speed(*arguments, status=0):
    return run_script(
        "speed.py", "--rounds", 2, "--without-openvino", *arguments, status=status
    )


def read_rows(printed, label):
    """The rows that start with a label, each as its cells by the column's name."""
    rows = []
    for table in printed.split("###")[1:]:
        lines = [line for line in table.splitlines() if line.startswith("|")]
        columns, *cells = ([c.strip() for c in x.split("|")[1:-1]] for x in lines)
        rows += [dict(zip(columns, c, strict=True)) for c in cells if label in c[0]]
    return rows


def test_speed_checks_each_output(small):
    sections = ("--only", "small", "models", "weight-bound", "arith", "memory")
    printed = speed(small[0], "--format", "16", "--min-db", 10, *sections).stdout
    models, eight, four, arithmetic, memory = read_rows(printed, "small")
    assert float(models["Posit dB"]) > 60 > float(models["int8 dB"]) > 20
    assert 60 > float(eight["Posit dB"]) > float(four["Posit dB"]) + 10
    assert float(arithmetic["Posit dB"]) > 20
    assert float(memory["Posit MB"]) < float(memory["FP32 MB"])
    [mean] = read_rows(printed, "Geometric mean")
    assert mean["Over FP32"].strip("*") == models["Over FP32"].split()[0]
    failed = speed(small[0], "--format", "8", "--min-db", 60, status=1)
    assert "small is under 60.0 dB" in failed.stderr


def test_speed_takes_a_plan_in_place_of_calibrating(small, tmp_path):
    plans = tmp_path / "plans"
    quantize(small[0], plans / "small", "--format", "fp32")
    result = speed(small[0], "--plans", plans, "--min-db", 100)
    assert "calibrating" not in result.stderr
    for calibrates in True, False:
        result = speed(small[0], "--plans", plans, "--keep-plans", "--format", "8")
        assert ("calibrating" in result.stderr) == calibrates


def test_speed_refuses_an_unknown_name(small):
    assert "smal is no model" in speed(small[0], "--only", "smal", status=2).stderr


def test_kernels_agree_with_onnx_runtime_on_both_sides():
    names = ["small-matmul", "convolution", "depthwise", "softmax", "layer-norm"]
    options = ("--seconds", 0, "--formats", "posit8e0", "--only", *names, "codecs")
    printed = run_script("kernels.py", *options).stdout
    [matmul] = read_rows(printed, "Matmul")
    assert matmul["Of the int16 limit"].endswith("%")
    assert printed.count("| posit8e0 |") == len(names) + 2


def fidelity(*arguments, status=0):
    return run_script("fidelity.py", *arguments, status=status)


def test_fidelity_measures_the_first_test_samples(tmp_path):
    model = networks.perceptron()
    calibration, test = random_samples(model, 4), random_samples(model, 4, seed=1)
    build = compile_model(model, tmp_path, "--format", "8", calibration=calibration)
    folder = build.folder.parent
    save_samples(random_samples(model, 9, seed=1), folder / "test.npz")
    [(name, expected)] = run_reference(model, test).items()
    printed = fidelity(folder, "--samples", 4).stdout
    assert float(printed.split()[-1]) == pytest.approx(
        decibels(expected, build.run(test)[name]), abs=0.06
    )
    failed = fidelity(folder, "--floors", "fp32=80", "8=60", status=1).stderr
    assert "at 8" in failed and "fp32" not in failed


def test_fidelity_fails_on_nan_with_no_floor(tmp_path):
    model = make_model([make_node("Sqrt", ["x"], ["y"])], {"x": (1, 9)}, ["y"])
    save_model(model, tmp_path / "model.onnx")
    save_samples({"x": normal(2, 1, 9)}, tmp_path / "calib.npz")
    assert "NaN" in fidelity(tmp_path, "--floors", "8", status=1).stderr


def test_compile_cost_has_a_line_for_a_model(small):
    [line] = run_script("compile_cost.py", small[0]).stdout.splitlines()
    assert line.startswith(f"{small[0]}: ") and line.endswith("times its file")


def test_devices_give_the_bits_of_their_twins(tmp_path):
    model = networks.perceptron()
    save_model(model, tmp_path / "model.onnx")
    samples = random_samples(model, 8)
    save_samples(samples, tmp_path / "calib.npz")
    labels = run_reference(model, samples)["y"].argmax(-1)
    labels[:2] += 1
    save_samples({**samples, "labels": labels}, tmp_path / "test.npz")
    machines = ("--targets", "rv32imc", "cortex-m4", "phee-p16")
    printed = run_script("devices.py", tmp_path, *machines).stdout
    rows = read_rows(printed, "")[1:]
    assert [
        [r[c] for c in ("Machine", "Arithmetic", "Top-1", "Bits")] for r in rows
    ] == [
        ["rv32imc", "posit", "75.0", "same"],
        ["cortex-m4", "posit", "75.0", "same"],
        ["cortex-m4", "float", "", ""],
        ["phee-p16", "posit", "75.0", "same"],
    ]


def test_byte_products_take_fewer_cycles_and_longer_vectors_fewer_instructions():
    printed = run_script("application_cores.py", ROOT / "models/fashion").stdout
    plain, dotprod = (
        next(row for row in read_rows(printed, name) if row.get("Core") == "Cortex-A76")
        for name in ("`aarch64`", "`aarch64-dotprod`")
    )
    for layer in "Many rows", "One row":
        assert 3 * float(dotprod[layer]) < float(plain[layer])
    short, long = (float(row["fashion"]) for row in read_rows(printed, "rv64gcv"))
    assert long < 0.8 * short


def write_words(folder):
    decoders.save_tokenizer(folder)
    letters = [decoders.LETTERS[t % 52] for t in decoders.draw_tokens(8400)]
    words = ["".join(letters[i : i + 7 + i % 5]) for i in range(0, len(letters), 8)]
    (folder / "text.txt").write_text(" . ".join(words))
    return words


def test_language_measures_divergence_from_onnx_runtime(tmp_path):
    write_words(tmp_path)
    model = save_model(decoders.Endless().model(), tmp_path / "model.onnx")
    texts = ("--calib", tmp_path / "text.txt", "--test", tmp_path / "text.txt")
    printed = run_script("language.py", model, *texts, "--context", 512, "--rounds", 1)
    [row] = read_rows(printed.stdout, "Default")
    assert 0 < float(row["KL"]) < 0.01


def test_sentences_rank_as_in_fp32(tmp_path):
    words = write_words(tmp_path)
    graph = VaryingGraph()
    names = ("input_ids", "attention_mask", "token_type_ids")
    graph.inputs = dict.fromkeys(names, (np.int64, (1, "sequence_length")))
    rows = graph.op("Gather", decoders.TABLE, "input_ids")
    model = graph.build([graph.op("MatMul", rows, graph.weight(64, 64))])
    # The more two words overlap, the higher is their score.
    pairs = [f"{w}\t{w[i % 6 :]}\t{-(i % 6)}\n" for i, w in enumerate(words[:60])]
    (tmp_path / "dev.tsv").write_text("first\tsecond\tscore\n" + "".join(pairs))
    data = ("--calib", tmp_path / "text.txt", "--test", tmp_path / "dev.tsv")
    printed = run_script("sentences.py", save_model(model, tmp_path / "m.onnx"), *data)
    [ours], [exact] = (
        [float(row["Spearman"]) for row in read_rows(printed.stdout, side)]
        for side in ("Posits", "FP32")
    )
    assert exact > 0.7
    assert ours == pytest.approx(exact, abs=0.01)


def test_microcontrollers_are_counted(tmp_path):
    model = networks.separable()
    save_model(model, tmp_path / "model.onnx")
    save_samples(random_samples(model, 8), tmp_path / "calib.npz")
    targets = ("--targets", "cortex-m4", "rv32imc")
    printed = run_script("microcontrollers.py", tmp_path, *targets).stdout
    arm, riscv = (
        float(re.search(rf"`{name}` \| ours \| ([\d.]+)", printed)[1])
        for name in targets[1:]
    )
    assert 0 < arm < riscv
    ratio = float(printed.strip().splitlines()[-1].split("|")[-2])
    assert 0.5 < ratio < 2


@pytest.fixture
def laid_out(tmp_path):
    """A small model, laid out as the benchmarks take it."""
    model = networks.perceptron()
    save_model(model, tmp_path / "model.onnx")
    for seed, name in enumerate(["calib.npz", "test.npz"]):
        save_samples(random_samples(model, 32, seed), tmp_path / name)
    return tmp_path


def test_formats_sets_posits_beside_the_best_of_each_width(laid_out):
    rows = read_rows(run_script("formats.py", laid_out).stdout, laid_out.name)
    posits = [float(row["Posit"]) for row in rows]
    assert len(rows) == 3 and posits == sorted(posits, reverse=True)
    for row, posit in zip(rows, posits, strict=True):
        best = max(
            float(row[f"Best {kind}"].split(",")[0]) for kind in ("integer", "float")
        )
        assert float(row["Posit lead"]) == pytest.approx(posit - best, abs=0.11)


def test_webassembly_times_both_sides(laid_out):
    [row] = read_rows(run_script("webassembly.py", laid_out).stdout, laid_out.name)
    assert float(row["Ratio"]) > 0
