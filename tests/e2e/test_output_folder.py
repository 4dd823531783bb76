"""A build replaces the files of earlier builds, and no others."""

import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import networks
import pytest
from harness import BIN, quantize, refusal, snapshot, tool

SHARED = {"example.c", "plan.json", "report.json", "report.html", "manifest.json"}


def files_of(name):
    return SHARED | {f"{name}.h", f"lib{name}.a", f"lib{name}.so"}


def test_stale_files_of_ours_are_removed(small, tmp_path):
    folder = tmp_path / "deep/er/out"
    quantize(
        small[0], f"{folder}/", "--name", "old", "--emit", "fused", "--emit", "asm"
    )
    assert set(snapshot(folder)) == files_of("old") | {"old.fused.mlir", "old.s"}
    folder.chmod(0o750)
    quantize(small[0], folder, "--name", "new")
    assert set(snapshot(folder)) == files_of("new")
    assert list(folder.parent.iterdir()) == [folder]
    assert folder.stat().st_mode & 0o777 == 0o750


def test_other_files_stay(small, tmp_path):
    folder = quantize(
        small[0], tmp_path / "out", "--name", "old", "--emit", "asm"
    ).folder
    (folder / "src").mkdir()
    theirs = {
        "notes.txt": b"a",
        ".hidden": b"b",
        "src/main.c": b"c",
        "old.s": b"edited",
    }
    for name, content in theirs.items():
        (folder / name).write_bytes(content)
    quantize(small[0], folder, "--name", "new")
    after = snapshot(folder)
    assert set(after) == files_of("new") | set(theirs) | {"src"}
    assert {name: after[name] for name in theirs} == theirs
    assert set(tmp_path.iterdir()) == {*small, folder}


def test_a_file_in_the_way_is_not_overwritten(small, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/small.h").write_text("mine")
    before = snapshot(tmp_path)
    assert "small.h' is in the way" in refusal(small[0], "-o", tmp_path / "out")
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("suffix", ["", "/out"])
def test_a_file_is_no_output_folder(small, tmp_path, suffix):
    before = snapshot(tmp_path)
    assert "Not a directory" in refusal(small[0], "-o", f"{small[1]}{suffix}")
    assert snapshot(tmp_path) == before


def test_the_current_folder_is_filled_in_place(small, tmp_path):
    folder = quantize(small[0], tmp_path / "out").folder
    identity = folder.stat().st_ino
    tool(small[0], "-o", ".", "--name", "here", cwd=folder)
    assert set(snapshot(folder)) == files_of("here")
    assert folder.stat().st_ino == identity


def test_a_link_to_the_folder_stays_a_link(small, tmp_path):
    folder = quantize(small[0], tmp_path / "out").folder
    (tmp_path / "link").symlink_to(folder)
    quantize(small[0], tmp_path / "link", "--name", "linked")
    assert (tmp_path / "link").is_symlink()
    assert set(snapshot(folder)) == files_of("linked")


def test_of_rival_builds_one_wins_whole(small, tmp_path):
    folder, names = tmp_path / "out", ["a", "b", "c"]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: quantize(small[0], folder, "--name", name), names))
    assert set(snapshot(folder)) in [files_of(name) for name in names]
    tool("eval", folder, "--data", small[1])


def wait_for_files(build, folder):
    while not any(folder.parent.glob(".posit-quantize-*/*")):
        assert build.poll() is None
        time.sleep(0.001)


def signal_a_build(folder, number, disposition):
    """Sends a signal once the hidden folder has files, and returns the exit status."""
    command = [BIN / "posit-quantize", networks.FASHION, "-o", folder, "--emit", "all"]
    command = ["env", f"--{disposition}-signal={number.name}", *command]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as build:
        wait_for_files(build, folder)
        build.send_signal(number)
    return build.returncode


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_build_leaves_nothing(small, tmp_path, number):
    quantize(small[0], tmp_path / "out")
    before = snapshot(tmp_path)
    assert signal_a_build(tmp_path / "out", number, "default") == -number
    assert snapshot(tmp_path) == before


def test_an_ignored_signal_stays_ignored(tmp_path):
    assert signal_a_build(tmp_path / "out", signal.SIGHUP, "ignore") == 0
    assert os.listdir(tmp_path) == ["out"]


def test_a_killed_build_leaves_the_earlier_one_whole(small, tmp_path):
    folder = quantize(small[0], tmp_path / "out").folder
    before = snapshot(folder)
    command = [BIN / "posit-quantize", networks.FASHION, "-o", folder, "--emit", "all"]
    with subprocess.Popen(command) as build:
        wait_for_files(build, folder)
        build.kill()
    assert snapshot(folder) == before
    quantize(small[0], folder, "--name", "next")
    assert set(snapshot(folder)) == files_of("next")


@pytest.mark.parametrize("number", [signal.SIGSEGV, signal.SIGABRT, signal.SIGILL])
def test_a_crash_gives_a_message_and_leaves_nothing(small, tmp_path, number, capfd):
    quantize(small[0], tmp_path / "out")
    before = snapshot(tmp_path)
    assert signal_a_build(tmp_path / "out", number, "default") == 1
    assert "error: the program crashed" in capfd.readouterr().err
    assert snapshot(tmp_path) == before
