"""--target c99 is strict C, with no undefined behaviour, for either byte order."""

import os

import networks
import numpy as np
import pytest
from harness import (
    admit_non_finite,
    assert_close,
    compile_model,
    execute,
    quantize,
    random_samples,
    run_reference,
)
from random_graph import RandomGraph
from test_arith_targets import convolutional, transformer
from test_targets import network

STRICT = ("-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror")
SEEDS = int(os.environ.get("PQ_RANDOM_GRAPHS", "4"))

# Numbers cross as text, so that the files have no byte order.
CALLER = """
#include "model.h"
#include <stdio.h>
#include <string.h>
static unsigned char memory[model_ARENA_BYTES + model_ARENA_ALIGNMENT];
static float x[model_INPUT0_ELEMENTS], y[model_OUTPUT0_ELEMENTS];
int main(int count, char **words) {
  void *arena = memory + -(uintptr_t)memory % model_ARENA_ALIGNMENT;
  FILE *file = fopen(words[count - 1], "r");
  for (unsigned i = 0, bits; fscanf(file, "%x", &bits) == 1;) {
    memcpy(&x[i], &bits, sizeof bits);
    i = (i + 1) % model_INPUT0_ELEMENTS;
    if (i == 0 && model_run(arena, x, y) == model_OK)
      for (int j = 0; j < model_OUTPUT0_ELEMENTS; ++j) {
        memcpy(&bits, &y[j], sizeof bits);
        printf("%x\\n", bits);
      }
  }
  fclose(file);
  return model_selftest(arena);
}
"""

MACHINES = {
    "sanitized": (("gcc", "-fsanitize=undefined,address", "-fno-sanitize-recover"), ()),
    "big-endian": (("powerpc-linux-gnu-gcc", "-O1", "-static"), ("qemu-ppc",)),
}


@pytest.fixture(
    scope="module",
    params=[(convolutional, "8"), (transformer, "16"), (network, "posit6e1")],
    ids=["convolutional", "transformer", "packed"],
)
def source(request, tmp_path_factory):
    """The source, some samples, and what the host's build gives for them."""
    make, number_format = request.param
    model = admit_non_finite(make())
    samples = random_samples(model, 5)
    options = ("--format", number_format, "--arith", "posit", "--compare", "none")
    scratch = tmp_path_factory.mktemp("source")
    host = compile_model(model, scratch, *options, calibration=samples)
    options = ("--plan", host.folder / "plan.json", "--target", "c99", "--selftest")
    build = quantize(host.folder.parent / "model.onnx", scratch / "c99", *options)
    samples["x"][0].flat[-1] = np.nan
    samples["x"][1] *= 1e6
    samples["x"][2] *= 1e-6
    [expected] = host.run(samples).values()
    return build.folder, samples["x"], expected


@pytest.mark.parametrize("compiler", ["gcc", "clang-22"])
def test_it_compiles_with_no_warning_and_needs_no_library(compiler, source, tmp_path):
    execute(compiler, *STRICT, "-c", source[0] / "model.c", "-o", tmp_path / "model.o")
    needed = execute("nm", "-uj", tmp_path / "model.o").stdout.split()
    assert set(needed) <= {"memcpy", "memset", "memmove"}
    assert not list(source[0].glob("lib*"))


@pytest.mark.parametrize("machine", MACHINES)
def test_it_gives_the_bits_of_the_host(machine, source, tmp_path):
    folder, x, expected = source
    compiler, emulator = MACHINES[machine]
    (tmp_path / "main.c").write_text(CALLER)
    np.savetxt(tmp_path / "x.txt", x.view(np.uint32).ravel(), "%x")
    execute(*compiler, "-I", folder, "main.c", folder / "model.c", cwd=tmp_path)
    printed = execute(*emulator, "./a.out", "x.txt", cwd=tmp_path).stdout
    bits = [int(word, 16) for word in printed.split()]
    assert bits == expected.view(np.uint32).ravel().tolist()


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_graph(seed, tmp_path):
    model = RandomGraph(3000 + seed, steps=10).model
    samples = random_samples(model)
    number_format, floor = [("posit8e0", 18), ("16", 55), ("fp32", 80)][seed % 3]
    options = ("--format", number_format, "--arith", ["posit", "float"][seed % 2])
    options += ("--target", "c99", "--compare", "none")
    build = compile_model(model, tmp_path, *options, calibration=samples)
    assert_close(run_reference(model, samples), build.run(samples), floor)
    for compiler in "gcc", "clang-22":
        execute(compiler, *STRICT, "-c", "model.c", "-o", os.devnull, cwd=build.folder)


def test_a_missing_compiler_skips_only_the_comparison(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    build = compile_model(networks.perceptron(), tmp_path, "--target", "c99")
    assert "cc is missing" in build.stderr
    assert (build.folder / "model.c").exists()
