"""The build after a SIGKILL needs no help, and leaves no litter."""

import itertools
import os
import shutil
import signal
import subprocess
from pathlib import Path

import networks
import pytest
from echo import save_echo_model
from harness import BIN, execute, quantize, snapshot, tool
from test_output_folder import files_of, wait_for_files


@pytest.fixture(scope="module")
def kill_at(tmp_path_factory):
    """Runs a build that dies at a step of its commit; False if it has fewer."""
    library = tmp_path_factory.mktemp("kill") / "kill.so"
    source = Path(__file__).with_name("kill_at_step.c")
    execute("cc", "-shared", "-fPIC", source, "-o", library)

    def run(step, *arguments):
        settings = {"LD_PRELOAD": str(library), "KILL_AT_STEP": str(step)}
        # A sanitizer's runtime would insist on coming first.
        settings["ASAN_OPTIONS"] = "verify_asan_link_order=0"
        command = [BIN / "posit-quantize", *arguments]
        result = subprocess.run(
            command, env=os.environ | settings, capture_output=True, check=False
        )
        assert result.returncode in (0, -signal.SIGKILL), result.stderr
        return result.returncode != 0

    return run


@pytest.mark.parametrize("shared", [False, True])
def test_a_kill_at_each_step(kill_at, tmp_path, shared):
    model = save_echo_model({"x": [1, 4]}, tmp_path / "m.onnx")
    start = quantize(model, tmp_path / "start", "--name", "old").folder
    theirs = {}
    if shared:
        theirs = {"notes.txt": b"a", "example.c": b"b", "report.json": b"c"}
    for name, content in theirs.items():
        (start / name).write_bytes(content)
    extra = {"notes.txt", "example.c.new", "edited-1", "edited-1/report.json"}

    for step in itertools.count(1):
        folder = shutil.copytree(start, tmp_path / f"{step}/out")
        if not kill_at(step, model, "-o", folder, "--name", "killed"):
            break
        quantize(model, folder, "--name", "new")
        after = snapshot(folder)
        assert set(after) == files_of("new") | (extra if shared else set())
        assert os.listdir(folder.parent) == ["out"]
        if shared:
            names = ("notes.txt", "example.c", "edited-1/report.json")
            assert [after[name] for name in names] == [b"a", b"b", b"c"]
    assert step > (10 if shared else 1)


def test_an_edit_after_the_kill_is_kept(kill_at, small, tmp_path):
    folder = quantize(small[0], tmp_path / "out").folder
    (folder / "notes.txt").write_text("mine")
    assert kill_at(3, small[0], "-o", folder)
    (folder / "small.h").write_text("edited")
    quantize(small[0], folder, "--plan", folder / "plan.json")
    assert (folder / "edited-1/small.h").read_text() == "edited"
    tool("eval", folder, "--data", small[1])


def test_a_running_build_is_left_alone_and_a_dead_one_is_not(small, tmp_path):
    folder = tmp_path / "home/out"
    folder.parent.mkdir()
    command = [BIN / "posit-quantize", networks.FASHION, "-o", folder, "--emit", "all"]
    with subprocess.Popen(command) as dead:
        wait_for_files(dead, folder)
        dead.kill()
    (litter,) = folder.parent.iterdir()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as running:
        while litter.exists():
            assert running.poll() is None
        wait_for_files(running, folder)
        running.send_signal(signal.SIGSTOP)
        try:
            quantize(small[0], folder)
        finally:
            running.send_signal(signal.SIGCONT)
    assert running.returncode == 0
    assert os.listdir(folder.parent) == ["out"]
    assert (folder / "libmodel.a").exists()
