"""The package leaves the interpreter's signals and its other threads alone."""

import os
import signal
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor

import harness
import networks
import posit_quantize as pq
import pytest


def start_python(script, *arguments, cwd):
    scratch = cwd / "tmp"
    scratch.mkdir()
    return subprocess.Popen(
        [sys.executable, "-c", textwrap.dedent(script), *arguments],
        cwd=cwd,
        env=os.environ | {"PYTHONPATH": str(harness.PACKAGES), "TMPDIR": str(scratch)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def test_no_signal_handler_is_installed(small, tmp_path):
    script = """
        import ctypes, signal, sys

        def read_handlers():
            action = (ctypes.c_void_p * 32)()
            for number in range(1, 32):
                assert ctypes.CDLL(None).sigaction(number, None, action) == 0
                yield action[0]

        before = list(read_handlers())
        import posit_quantize as pq

        def check(*progress):
            assert list(read_handlers()) == before, progress

        pq.quantize(*sys.argv[1:], progress=check).session()
        check()
    """
    process = start_python(script, *small, cwd=tmp_path)
    assert process.communicate() == ("", "")
    assert process.returncode == 0


def test_ctrl_c_raises_and_leaves_nothing(tmp_path):
    # The build would take minutes, and no Python code of the test runs within it.
    script = """
        import functools, signal, sys
        import numpy as np, posit_quantize as pq

        # A job in a shell's background starts with this signal ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        images = np.tile(np.load(sys.argv[2])["image"], (50, 1, 1, 1))
        try:
            pq.quantize(sys.argv[1], images, compare="all",
                        progress=functools.partial(print, flush=True))
        except KeyboardInterrupt:
            sys.exit(42)
    """
    process = start_python(
        script, networks.FASHION, networks.FASHION_CALIB, cwd=tmp_path
    )
    assert any(line.startswith("calibrating") for line in process.stdout)
    process.send_signal(signal.SIGINT)
    assert "comparing" not in process.communicate()[0]
    assert process.returncode == 42
    assert harness.snapshot(tmp_path) == {"tmp": None}


def test_builds_on_two_threads_overlap_and_agree(small, tmp_path):
    both = threading.Barrier(2, timeout=120)

    def meet(step, done, total):
        if step.startswith("compiling for"):
            both.wait()

    def build(folder):
        made = pq.quantize(*small, output=tmp_path / folder, progress=meet)
        return (made.folder / "libsmall.a").read_bytes()

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(build, "ab")
    assert first == second


@pytest.mark.filterwarnings("ignore::posit_quantize.QuantizeWarning")
def test_the_gil_is_released(small, tmp_path):
    steps, seen = [], set()
    finished = threading.Event()

    def watch():
        while not finished.wait(0.001):
            seen.update(steps[-1:])

    # Now only a call that lets go of the GIL can give the watcher a turn.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        pq.quantize(
            *small,
            output=tmp_path / "out",
            progress=lambda step, *_: steps.append(step),
        )
    finally:
        finished.set()
        watcher.join()
        sys.setswitchinterval(interval)
    assert any(step.startswith("compiling for") for step in seen)
