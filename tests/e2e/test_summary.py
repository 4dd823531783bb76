"""A build says how it went and what to do next, whatever the number of cores."""

import os
import shlex

import networks
import pytest
from harness import BIN, execute, normal, save_model, save_samples, tool

DATA = "--calib", networks.FASHION_CALIB, "--eval", networks.FASHION_TEST


def test_it_leads_with_the_verdict_and_ends_with_a_command(tmp_path):
    folder = "-it's here"
    text = tool(networks.FASHION, *DATA, f"-o./{folder}", cwd=tmp_path).stdout
    lines = text.splitlines()
    assert lines[0] == "Accuracy holds." and len(lines) <= 20
    assert lines[-2].endswith(f"{folder}/report.html")
    execute(*shlex.split(lines[-1])[1:], cwd=tmp_path)
    assert "probabilities" in execute(tmp_path / "example").stdout


def test_the_command_suits_the_folder_and_the_target(small, tmp_path):
    last = tool(small[0], "-o", "example", cwd=tmp_path).stdout.splitlines()[-1]
    execute(*shlex.split(last)[1:], cwd=tmp_path)
    execute(tmp_path / "example/example")
    for_mac = tool(small[0], "--target", "macos-arm64", cwd=tmp_path).stdout
    assert "on a Mac" in for_mac.splitlines()[-1]


def test_it_shows_the_formats_that_were_asked_for(small, tmp_path):
    model, data = small
    text = tool(model, "--calib", data, "--compare", "int4,nf4", cwd=tmp_path).stdout
    assert "int4 (simulated)" in text and "nf4" in text


def test_verbose_has_the_rest(fashion):
    assert "furthest layers" in fashion().stdout


def test_the_reports_link_line_works(fashion, tmp_path):
    build = fashion("--threads", 2)
    usage = build.report["usage"]
    for file in usage["files"]:
        (tmp_path / file["name"]).write_bytes(
            (build.folder / file["name"]).read_bytes()
        )
    (tmp_path / "main.c").write_text(f"""#include "fashion.h"
        _Alignas(64) char arena[fashion_ARENA_BYTES];
        float image[784], probabilities[10];
        int main(void) {{ return {usage["call"]} }}""")
    execute(*usage["link"], cwd=tmp_path)
    execute(tmp_path / "a.out")


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="there is one core")
def test_the_library_does_not_depend_on_the_cores(tmp_path):
    net = networks.Layers()
    x = net.conv_relu(net.conv_relu("x", 3, 32, 3), 32, 32, 3)
    net.op("GlobalAveragePool", net.conv(x, 32, 8, 1), output="y")
    model = save_model(net.model((1, 3, 64, 64)), tmp_path / "net.onnx")
    data = save_samples({"x": normal(21, 1, 3, 64, 64)}, tmp_path / "calib.npz")
    tool(model, "--calib", data, "-o", tmp_path / "all")
    alone = "taskset", "-c", min(os.sched_getaffinity(0)), BIN / "posit-quantize"
    execute(*alone, model, "--calib", data, "-o", tmp_path / "one")
    for name in "libnet.a", "plan.json":
        assert (tmp_path / "one" / name).read_bytes() == (
            tmp_path / "all" / name
        ).read_bytes()
