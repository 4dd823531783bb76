"""A library returns a status on a processor that cannot run it."""

import os
import shutil
import subprocess
import sys

import networks
import pytest
from firmware import macro, make
from harness import (
    BIN,
    PACKAGES,
    compile_model,
    execute,
    random_samples,
    refusal,
    save_samples,
    tool,
)

UNSUPPORTED = 253
RVV = "rv64,v=true,vext_spec=v1.0,vlen="

EVERY_ENTRY = """
#include "model.h"
#include <stdio.h>
static _Alignas(64) char arena[model_ARENA_BYTES];
static char memory[model_POOL_BYTES];
static float x[model_INPUT0_ELEMENTS], y[model_OUTPUT0_ELEMENTS];
int main(void) {
  const void *in[] = {x};
  void *out[] = {y};
  model_pool *pool = model_pool_create(memory, 2);
  if (!pool || model_arena_bytes() != sizeof arena || model_pool_bytes() != sizeof memory)
    return 1;
  printf("%d %d %d %d %d %d %d %d",
         model_invoke(arena, in, out), model_run(arena, x, y),
         model_trace(arena, in, out, 0, 0), model_selftest(arena),
         model_invoke_raw(arena, in, out), model_invoke_uint8(arena, in, out),
         model_invoke_threaded(pool, arena, in, out),
         model_trace_threaded(pool, arena, in, out, 0, 0));
  model_pool_destroy(pool);
}
"""


def emulate(cpu, *command, status=0):
    return execute("qemu-x86_64", "-cpu", cpu, *command, status=status)


@pytest.mark.parametrize(
    ("options", "needed", "older", "newer"),
    [
        ("--target x86-64-v2", "sse4.2", ["qemu64", "Penryn"], ["Nehalem"]),
        (
            "--target x86-64-v3",
            "avx2",
            # With no XSAVE the system does not save AVX's registers, and at
            # level 4 there is no leaf 7.
            ["qemu64", "IvyBridge", "max,-xsave", "max,level=4"]
            + [f"max,-{one}" for one in ("avx2", "fma", "bmi2", "movbe", "abm")],
            ["max", "Haswell"],
        ),
        ("--target x86-64-v3 --arith posit", "avx2", ["Nehalem"], ["max"]),
        ("--target x86-64-v2 --features +bmi2", "bmi2", ["Nehalem"], ["max"]),
        ("--target x86-64-v4-vnni --arith posit", "avx512vnni", ["qemu64", "max"], []),
    ],
)
def test_every_entry_point_on_x86(options, needed, older, newer, tmp_path):
    extras = "--threads 2 --selftest --raw x=posit16 --uint8-input x=1,0"
    model = networks.perceptron()
    build = compile_model(model, tmp_path, *f"{options} {extras}".split())
    assert needed in macro(build, "PROCESSOR").strip('"').split(", ")
    assert macro(build, "ERROR_UNSUPPORTED_PROCESSOR") == str(UNSUPPORTED)
    (tmp_path / "main.c").write_text(EVERY_ENTRY)
    library = (f"-I{build.folder}", build.folder / "libmodel.a", "-pthread")
    execute("cc", "main.c", *library, cwd=tmp_path)
    for cpus, status in (older, UNSUPPORTED), (newer, 0):
        for cpu in cpus:
            assert emulate(cpu, tmp_path / "a.out").stdout.split() == [str(status)] * 8


@pytest.mark.parametrize(
    ("target", "program", "older", "newer"),
    [
        ("aarch64-dotprod", "qemu-aarch64", "cortex-a72", "cortex-a76"),
        ("aarch64-i8mm", "qemu-aarch64", "cortex-a76", "max"),
        ("rv64gcv-zvl256b", "qemu-riscv64", RVV + "128", RVV + "512"),
    ],
)
def test_cores_that_run_linux(target, program, older, newer, tmp_path, monkeypatch):
    model = networks.perceptron()
    build = compile_model(model, tmp_path, "--target", target)
    data = save_samples(random_samples(model), tmp_path / "x.npz")
    # The image is QEMU's last argument.
    wrapper = tmp_path / program
    real = shutil.which(program)
    wrapper.write_text(f'#!/bin/bash\nexec {real} -cpu "$CORE" "${{@: -1}}"\n')
    wrapper.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    words = ("run", build.folder, "--input", data, "--output", tmp_path / "y.npz")
    monkeypatch.setenv("CORE", newer)
    tool(*words)
    monkeypatch.setenv("CORE", older)
    assert "processor" in refusal(*words)


@pytest.fixture(scope="module")
def for_avx2(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("avx2")
    model = networks.perceptron()
    save_samples(random_samples(model), scratch / "x.npz")
    folder = compile_model(model, scratch, "--target", "x86-64-v3").folder
    return folder, scratch / "x.npz"


def test_the_example_says_what_it_needs(for_avx2, tmp_path):
    program = tmp_path / "example"
    execute("cc", "example.c", "libmodel.a", "-o", program, cwd=for_avx2[0])
    message = emulate("Nehalem", program, status=1).stderr
    assert "this processor cannot run the model" in message
    assert "avx2" in message


def test_the_commands_say_what_is_missing(for_avx2, tmp_path):
    folder, data = for_avx2
    for words in (
        ("run", folder, "--input", data, "--output", tmp_path / "y.npz"),
        ("eval", folder, "--data", data),
        ("bench", folder),
    ):
        message = emulate("Nehalem", BIN / "posit-quantize", *words, status=1).stderr
        assert "cannot run code for x86-64-v3: it lacks avx, avx2" in message


def test_python_says_what_is_missing(for_avx2):
    script = "import sys, posit_quantize as pq; pq.Session(sys.argv[1])"
    result = subprocess.run(
        ["qemu-x86_64", "-cpu", "Nehalem", sys.executable, "-c", script, for_avx2[0]],
        # A host may pin NumPy's kernels to its own processor.
        env=os.environ | {"PYTHONPATH": str(PACKAGES), "OPENBLAS_CORETYPE": "Nehalem"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 1
    assert "cannot run code for x86-64-v3: it lacks avx, avx2" in result.stderr


def test_a_phee_core_of_another_width(tmp_path):
    folders = {
        width: compile_model(
            networks.perceptron(), tmp_path, "--target", f"phee-p{width}", "--selftest"
        ).folder
        for width in (8, 16, 32)
    }
    cores = {w: (f / "xposit_emulator.o").read_bytes() for w, f in folders.items()}
    for width, folder in folders.items():
        for other in cores.keys() - {width}:
            (folder / "xposit_emulator.o").write_bytes(cores[other])
            assert f"with {width}-bit posits" in make(folder, "-B", "run", status=2)


# A PERCIVAL with no quire, whose moves keep so many bits. As in the RTL, the
# other instructions do nothing, but for qround.s, which gives 0.
MOVES_ONLY = r"""
#include <stdint.h>
static int64_t posits[32];
void emulate(uint32_t word, int64_t *x) {
  uint32_t rd = word >> 7 & 31, rs1 = word >> 15 & 31;
  if (word >> 27 == 24)
    posits[rd] = (WORD)x[rs1];
  if (word >> 27 == 23)
    x[rd] = posits[rs1];
  if (word >> 27 == 11)
    posits[rd] = 0;
}
#define ALL ".irp n,1,5,6,7,8,9,10,11,12,13,14,15,16,17,28,29,30,31\n"
__asm__(".text\n.balign 4\n.globl trapEntry\ntrapEntry: addi sp, sp, -256\n"
        ALL "sd x\\n, \\n * 8(sp)\n.endr\n"
        "csrr t0, mepc\nlwu a0, 0(t0)\naddi t0, t0, 4\ncsrw mepc, t0\n"
        "mv a1, sp\ncall emulate\n"
        ALL "ld x\\n, \\n * 8(sp)\n.endr\naddi sp, sp, 256\nmret");
"""


@pytest.mark.parametrize("word", ["int64_t", "int32_t"])
def test_a_percival_with_64_bit_posits_or_no_quire(word, tmp_path):
    build = compile_model(networks.perceptron(), tmp_path, "--target", "percival")
    (build.folder / "xposit_emulator.o").unlink()
    (build.folder / "core.c").write_text(f"#define WORD {word}\n{MOVES_ONLY}")
    assert "with 32-bit posits and a quire" in make(build.folder, "run", status=2)


@pytest.mark.parametrize(
    ("options", "core"),
    [
        ("--target percival", "-march=rv64gc -mabi=lp64d"),
        ("--target percival --features=-f", "-march=rv64imac -mabi=lp64"),
        ("--target phee-p16 --features +f", "-march=rv32imfc -mabi=ilp32f"),
    ],
)
def test_xposit_links_with_firmware_of_its_abi(options, core, tmp_path):
    folder = compile_model(networks.perceptron(), tmp_path, *options.split()).folder
    make(folder, "run")
    make(folder, "-B", "run", f"CORE={core} -mcmodel=medany")
