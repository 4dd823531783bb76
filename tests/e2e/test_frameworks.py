"""--package writes a library that each framework's own tool builds."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import networks
import numpy as np
import pytest
import yaml
from harness import compile_model, execute, quantize, random_samples, refusal

KINDS = ["arduino", "platformio", "zephyr", "esp-idf", "cmake"]


def package(scratch, *options, kinds=KINDS):
    """A model small enough for an Arduino Uno, and what it gives for zeros."""
    net = networks.Layers()
    net.dense(net.op("Relu", net.dense("x", 4, 8)), 8, 3, output="y")
    model = net.model((1, 4))
    options += tuple(word for kind in kinds for word in ("--package", kind))
    samples = random_samples(model, 50)
    build = compile_model(model, scratch, *options, calibration=samples)
    return build.folder, build.run({"x": np.zeros((1, 1, 4), np.float32)})["y"].ravel()


def assert_shows(printed, expected):
    shown = [float(number) for number in re.findall(r"y \d: (-?\d+\.\d{6})", printed)]
    np.testing.assert_allclose(shown[:3], expected, atol=1e-6)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return package(tmp_path_factory.mktemp("source"))


def test_the_sketch_runs_on_an_uno(source, tmp_path):
    """Its int has 16 bits."""
    folder, expected = source
    execute(
        *("arduino-builder", "-compile", "-fqbn", "arduino:avr:uno"),
        *("-hardware", "/usr/share/arduino/hardware", "-tools", "/usr/bin"),
        *("-hardware", "/usr/share/arduino-builder", "-build-path", tmp_path),
        # Debian's own core does not compile without this.
        *("-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"),
        *("-libraries", folder / "arduino"),
        folder / "arduino/model/examples/model_example/model_example.ino",
    )
    [program] = tmp_path.glob("*.elf")
    command = ["timeout", "60", "simavr", "-m", "atmega328p", "-f", "16000000", program]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as board:
        printed = "".join(board.stderr.readline() for _ in expected)
        board.terminate()
    assert_shows(printed, expected)


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text if isinstance(text, str) else json.dumps(text))


def test_platformio_builds_the_example(source, tmp_path, monkeypatch):
    """With a platform for this machine, and SCons from PyPI, it downloads nothing."""
    folder, expected = source
    scons = {"name": "tool-scons", "version": "4.41101.0"}
    spec = {"owner": "platformio", "name": "tool-scons"}
    builder = (
        "env = DefaultEnvironment()\n"
        "env.Replace(CC='gcc', CXX='gcc', LINK='gcc', AR='ar', RANLIB='ranlib')\n"
        "Default(env.BuildProgram())\n"
    )
    write_files(
        tmp_path,
        {
            "core/packages/tool-scons/package.json": scons,
            "core/packages/tool-scons/.piopm": scons | {"type": "tool", "spec": spec},
            "core/packages/tool-scons/scons.py": "import SCons.Script as s; s.main()",
            "pc/platform.json": {"name": "pc", "title": "PC", "version": "1.0.0"},
            "pc/builder/main.py": builder,
            "app/platformio.ini": f"[env:pc]\nplatform = symlink://{tmp_path}/pc\n",
        },
    )
    library = shutil.copytree(folder / "platformio/model", tmp_path / "app/lib/model")
    shutil.copytree(library / "examples/plain", tmp_path / "app/src")
    monkeypatch.setenv("PLATFORMIO_CORE_DIR", str(tmp_path / "core"))
    monkeypatch.setenv("PLATFORMIO_SETTING_ENABLE_TELEMETRY", "no")
    monkeypatch.setenv("PLATFORMIO_DISABLE_UPGRADE_CHECK", "true")
    execute(sys.executable, "-m", "platformio", "run", "-j1", "-d", tmp_path / "app")
    assert_shows(execute(tmp_path / "app/.pio/build/pc/program").stdout, expected)


@pytest.mark.parametrize("target", ["host", "c99"])
def test_cmake_builds_the_example(target, tmp_path):
    folder, expected = package(tmp_path, "--target", target, kinds=["cmake"])
    execute("cmake", "-S", folder / "cmake/model", "-B", tmp_path / "build")
    execute("cmake", "--build", tmp_path / "build")
    assert_shows(execute(tmp_path / "build/model_example").stdout, expected)


@pytest.mark.parametrize("target", ["c99", "rv32imc"])
def test_each_manifest_names_files_that_are_there(target, tmp_path):
    folder, _ = package(tmp_path, "--target", target)
    zephyr = folder / "zephyr/model"
    module = yaml.safe_load((zephyr / "zephyr/module.yml").read_text())
    assert (zephyr / module["build"]["kconfig"]).is_file()
    for root in zephyr / module["build"]["cmake"], folder / "esp-idf/model":
        [library] = re.findall(r"src/[\w.]+", (root / "CMakeLists.txt").read_text())
        assert (root / library).is_file()
        assert (root / "include/model.h").is_file()
    properties = (folder / "arduino/model/library.properties").read_text()
    is_precompiled = "precompiled=true" in properties.splitlines()
    assert is_precompiled == (folder / "arduino/model/src/esp32c3/libmodel.a").exists()
    assert is_precompiled == (target != "c99")


def test_an_archive_has_no_section_that_a_linker_script_would_lack(tmp_path):
    """ESP-IDF links with --orphan-handling=error."""
    folder, _ = package(tmp_path, "--target", "rv32imc", kinds=["esp-idf"])
    placed = ".text .rodata .srodata .data .bss .riscv.attributes .comment .note .rela"
    rules = [f"{name} : {{ *({name}*) }}" for name in placed.split()]
    (tmp_path / "link.ld").write_text(f"SECTIONS {{ {' '.join(rules)} }}")
    execute(
        *("riscv64-unknown-elf-ld", "-melf32lriscv", "--orphan-handling=error"),
        *("-T", "link.ld", "-e", "model_run", folder / "esp-idf/model/src/libmodel.a"),
        cwd=tmp_path,
    )


def test_a_rebuild_drops_old_packages_and_keeps_edits(tmp_path):
    folder, _ = package(tmp_path, kinds=["arduino", "zephyr"])
    sketch = Path(folder, "arduino/model/examples/model_example/model_example.ino")
    edited = sketch.read_text() + "// mine\n"
    sketch.write_text(edited)
    notes = folder / "arduino/model/notes.txt"
    notes.write_text("mine")
    options = ("--package", "arduino", "--target", "cortex-m0plus")
    quantize(folder.parent / "model.onnx", folder, *options)
    kept = folder / "edited-1" / sketch.relative_to(folder)
    assert (kept.read_text(), notes.read_text()) == (edited, "mine")
    assert not (folder / "arduino/model/src/model.c").exists()
    assert (folder / "arduino/model/src/cortex-m0plus/libmodel.a").exists()
    assert not (folder / "zephyr").exists()


@pytest.mark.parametrize(
    ("kind", "target"), [("arduino", "host"), ("esp-idf", "cortex-m4")]
)
def test_a_package_that_cannot_hold_the_library_is_refused(
    kind, target, small, tmp_path
):
    options = ("--package", kind, "--target", target, "-o", tmp_path / "out")
    assert "give the board's core" in refusal(small[0], *options)
