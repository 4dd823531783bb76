"""Libraries for macOS, Windows and Android, linked by those systems' linkers."""

import re
import shlex

import networks
import numpy as np
import pytest
from harness import compile_model, execute, normal, quantize, refusal, tool

THREADED = ("--threads", 2, "--selftest", "--arith", "posit")
# Freestanding, since there is no SDK. It returns 0 if all is well.
CALLER = """#include "fashion.h"
static _Alignas(64) char arena[fashion_ARENA_BYTES];
static char memory[fashion_POOL_BYTES];
static float image[fashion_INPUT0_ELEMENTS], one[10], two[10];
int main(void) {
  for (int i = 0; i < fashion_INPUT0_ELEMENTS; ++i) image[i] = i % 7;
  const void *inputs[] = {image};
  void *outputs[] = {two};
  fashion_pool *pool = fashion_pool_create(memory, 2);
  if (!pool || fashion_selftest(arena) || fashion_run(arena, image, one)) return 1;
  for (int call = 0; call < 50; ++call)
    if (fashion_invoke_threaded(pool, arena, inputs, outputs)) return 2;
  fashion_pool_destroy(pool);
  for (int i = 0; i < 10; ++i)
    if (one[i] != two[i]) return 3;
  return 0;
}
"""


def compile_caller(build, triple, scratch):
    (scratch / "main.c").write_text(CALLER)
    bare = "-ffreestanding", "-fno-stack-protector"
    flags = f"--target={triple}", *bare, "-c", f"-I{build.folder}"
    execute("clang-22", *flags, "main.c", "-o", "main.o", cwd=scratch)


def describe(library):
    return execute("llvm-objdump-22", "--private-headers", library).stdout


@pytest.mark.parametrize("target", ["windows-x86-64", "android-arm64", "wasm32"])
def test_a_plan_gives_the_hosts_bits(target, fashion, tmp_path):
    host = fashion("--arith", "posit")
    plan = "--plan", host.folder / "plan.json", "--arith", "posit"
    build = quantize(networks.FASHION, tmp_path / "out", *plan, "--target", target)
    images = {"image": np.load(networks.FASHION_TEST)["image"][:5]}
    np.testing.assert_equal(build.run(images), host.run(images))


@pytest.mark.parametrize("library", ["fashion.lib", "fashion.dll.lib"])
def test_a_windows_program_runs_in_wine(library, fashion, tmp_path):
    build = fashion("--target", "windows-x86-64", *THREADED)
    (tmp_path / "main.c").write_text(CALLER)
    link = "main.c", f"-I{build.folder}", build.folder / library, "-o", "main.exe"
    execute("x86_64-w64-mingw32-gcc", *link, cwd=tmp_path)
    if "dll" in library:
        (tmp_path / "fashion.dll").symlink_to(build.folder / "fashion.dll")
    execute("wine", "main.exe", cwd=tmp_path)


def test_the_summarys_command_builds_the_windows_example(fashion, tmp_path):
    build = fashion("--target", "windows-x86-64")
    execute(*shlex.split(build.stdout.splitlines()[-1])[1:], cwd=tmp_path)
    assert "probabilities" in execute("wine", "example.exe", cwd=tmp_path).stdout
    assert build.report["comparison"]["emulation"]["program"] == "wine"
    assert "cannot be timed" in refusal("bench", build.folder)


def test_a_large_frame_on_windows_needs_no_runtime(tmp_path):
    net = networks.Layers()
    parts = [net.op("Sin", net.dense("x", 4, 4)) for _ in range(3)]
    net.op("Concat", *parts * 200, axis=1, output="y")
    options = "--target", "windows-x86-64", "--format", "fp32", "--emit", "asm"
    build = compile_model(net.model((1, 4)), tmp_path, *options)
    assert "__chkstk" not in (build.folder / "model.s").read_text()
    assert build.run({"x": normal(1, 1, 4)})["y"].shape == (1, 1, 2400)


@pytest.mark.parametrize("library", ["libfashion.a", "libfashion.dylib"])
def test_a_program_links_for_macos(library, fashion, tmp_path):
    build = fashion("--target", "macos-arm64", *THREADED)
    compile_caller(build, "arm64-apple-macos11", tmp_path)
    system = "-dynamic", "-arch", "arm64", "-platform_version", "macos", "11.0", "11.0"
    imports = [
        "pthread_create",
        "pthread_join",
        "dispatch_release",
        "dispatch_semaphore_create",
        "dispatch_semaphore_signal",
        "dispatch_semaphore_wait",
    ]
    allowed = [word for name in imports for word in ("-U", f"_{name}")]
    link = "main.o", build.folder / library, "-fatal_warnings", "-fixup_chains"
    execute("ld64.lld-22", *system, *allowed, *link, cwd=tmp_path)
    headers = describe(build.folder / "libfashion.dylib")
    assert "libSystem.B.dylib" in headers and "LC_CODE_SIGNATURE" in headers


def test_macos_is_compared_through_linux(fashion):
    build = fashion("--target", "macos-arm64", *THREADED)
    assert build.report["comparison"]["stand_in"] == "aarch64-unknown-linux-gnu"
    assert build.report["comparison"]["top1"]["library_percent"] > 90
    assert "cannot run code for macos-arm64" in refusal("bench", build.folder)


def test_a_program_links_for_android(fashion, tmp_path):
    build = fashion("--target", "android-arm64", *THREADED)
    compile_caller(build, "aarch64-linux-android21", tmp_path)
    shared = build.folder / "libfashion.so"
    execute("ld.lld-22", "-e", "main", "main.o", shared, cwd=tmp_path)
    headers = describe(shared)
    assert re.findall(r"NEEDED +(\S+)", headers) == ["libc.so"]
    # Newer devices have pages of 16 KiB.
    assert min(map(int, re.findall(r"LOAD.*align 2\*\*(\d+)", headers))) >= 14


@pytest.mark.parametrize("target", ["macos-arm64", "windows-x86-64", "wasm32"])
def test_equal_builds_give_equal_bytes(target, small, tmp_path):
    for folder in "ab":
        tool(small[0], "--target", target, "-o", tmp_path / folder)
    for file in (tmp_path / "a").glob("*small*"):
        assert file.read_bytes() == (tmp_path / "b" / file.name).read_bytes()
