"""What a person at a terminal sees: progress, help, and hints for a slip of the hand."""

import os
import pty
import re
import signal
import subprocess
import termios

import networks
import numpy as np
import pytest
from harness import BIN, refusal, save_samples, snapshot, tool

COMMANDS = ["inspect", "run", "eval", "bench", "sweep"]
FASHION = (networks.FASHION, "--calib", networks.FASHION_CALIB)


def watch(*arguments, columns=80, interrupt_at=None):
    """Runs the tool with a terminal for its standard error, and returns what it got."""
    try:
        reader, writer = pty.openpty()
    except OSError:
        pytest.skip("there are no terminals, as in a chroot with no /dev/pts")
    termios.tcsetwinsize(writer, (24, columns))
    command = ["env", "--default-signal=INT", "TERM=xterm", BIN / "posit-quantize"]
    shown = b""
    with subprocess.Popen(
        [*command, *arguments], stdout=subprocess.DEVNULL, stderr=writer
    ) as process:
        os.close(writer)
        while True:
            try:
                shown += os.read(reader, 4096)
            except OSError:
                break
            if interrupt_at and re.search(interrupt_at, shown.decode()):
                process.send_signal(signal.SIGINT)
                interrupt_at = None
    os.close(reader)
    return process.returncode, shown.decode()


@pytest.mark.parametrize("columns", [80, 24])
def test_progress_is_one_line_that_is_cleared(columns, tmp_path):
    status, shown = watch(*FASHION, "-o", tmp_path / "out", columns=columns)
    assert status == 0
    assert "\n" not in shown
    lines = [line.removesuffix("\x1b[K") for line in shown.split("\r")]
    assert "calibrating..." in lines
    assert any(re.search(r": \d+%, \d+ s left$", line) for line in lines)
    assert max(map(len, lines)) < columns
    assert lines[-1] == ""


def test_a_message_starts_on_a_clean_line(tmp_path):
    status, shown = watch(*FASHION, "-o", tmp_path / "out", "--override", "none=8")
    assert status == 1
    assert re.search(r"\r\x1b\[K(\x1b\[[\d;]*m)*posit-quantize: ", shown)


def test_a_pipe_gets_no_progress(fashion):
    assert fashion().stderr == ""


@pytest.mark.parametrize("command", ["run", "sweep"])
def test_ctrl_c_leaves_nothing_half_written(command, fashion, tmp_path):
    images = np.tile(networks.load_fashion_test()[0]["image"], (20, 1, 1, 1, 1))
    data = save_samples({"image": images}, tmp_path / "many.npz")
    arguments = {
        "run": (fashion().folder, "--input", data, "--output", tmp_path / "result"),
        "sweep": (
            *FASHION,
            "--eval",
            data,
            "--formats",
            "8",
            "-o",
            tmp_path / "result",
        ),
    }
    (tmp_path / "result").write_text("earlier")
    before = snapshot(tmp_path)
    status, _ = watch(command, *arguments[command], interrupt_at=r"running.* left")
    assert status == -signal.SIGINT
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_the_examples_of_help_are_right_usage(command, tmp_path):
    text = tool(*command.split(), "--help").stdout
    examples = re.findall(r"^  posit-quantize (.*)", text, re.MULTILINE)
    assert examples
    for example in examples:
        assert example.startswith(command)
        # Status 1 is for the missing files; wrong usage would be 2.
        tool(*example.replace("'", "").split(), status=1, cwd=tmp_path)


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("m.onnx --calb c.npz", "--calib"),
        ("m.onnx --calibration=c.npz", "--calib"),
        ("m.onnx --max_drop 1", "--max-drop"),
        ("run out --inptu x.npy --output y.npz", "--input"),
        ("benhc out", "bench"),
        ("evaluate out --data x.npy", "eval"),
        ("m.onnx --target cortex_m4", "cortex-m4"),
        ("m.onnx --target RV32IMC", "rv32imc"),
        ("m.onnx --without shift", "shifts"),
        ("m.onnx --emit quantised", "quantized"),
    ],
)
def test_a_mistyped_word_gets_a_hint(words, meant):
    assert f"(did you mean '{meant}'?)" in refusal(*words.split(), status=2)


@pytest.mark.parametrize(
    ("option", "value", "meant"),
    [
        ("--outputs", "relu1_otu", "relu1_out"),
        ("--override", "gem0=16", "gemm0"),
        ("--shape", "X=1x24", "x"),
        ("--state", "y=X", "x"),
    ],
)
def test_a_mistyped_name_gets_a_hint(option, value, meant, small, tmp_path):
    message = refusal(small[0], "-o", tmp_path / "out", option, value)
    assert f"(did you mean '{meant}'?)" in message


@pytest.mark.parametrize("words", ["m.onnx --colour", "m.onnx --target pdp11"])
def test_a_word_like_no_other_gets_none(words):
    assert "did you mean" not in refusal(*words.split(), status=2)
