"""Programs that link the static library and nothing else of ours."""

import json
import re
import subprocess
from pathlib import Path

import networks
import numpy as np
import pytest
from harness import (
    ROOT,
    compile_model,
    execute,
    normal,
    quantize,
    refusal,
    save_model,
    tool,
)

STRICT = ("-Wall", "-Wextra", "-Werror", "-pedantic")
C99 = ("cc", "-std=c99", *STRICT)
CXX = ("c++", "-std=c++11", *STRICT, "-x", "c++")

TWO_MODELS = r"""
#include "first.h"
#include "second.h"
#include <stdio.h>

static char arena[first_ARENA_BYTES + second_ARENA_BYTES] __attribute__((aligned(64)));

int main(void) {
  float x[24], y[2][5];
  if (fread(x, sizeof x, 1, stdin) != 1 || first_run(arena, x, y[0]) || second_run(arena, x, y[1]))
    return 1;
  return fwrite(y, sizeof y, 1, stdout) != 1;
}
"""


def link(compiler, source, program, *builds):
    includes = [f"-I{build.folder}" for build in builds]
    archives = [archive for build in builds for archive in build.folder.glob("lib*.a")]
    execute(*compiler, source, "-x", "none", *includes, *archives, "-o", program)
    return program


def pipe(program, array):
    return subprocess.run(
        [program], input=array.tobytes(), capture_output=True, check=True
    ).stdout


@pytest.mark.parametrize("compiler", [C99, CXX], ids=["c", "c++"])
@pytest.mark.parametrize("number_format", ["fp32", "16", "8"])
def test_program_gets_the_bits_of_run(fashion, tmp_path, compiler, number_format):
    build = fashion("--format", number_format)
    program = link(
        compiler, Path(__file__).with_name("run_model.c"), tmp_path / "a.out", build
    )
    images = networks.load_fashion_test()[0]["image"][:20]
    assert (
        pipe(program, images) == build.run({"image": images})["probabilities"].tobytes()
    )


def test_library_needs_no_symbol_and_writes_only_its_note_of_the_processor(fashion):
    library = fashion("--format", "8").folder / "libfashion.a"
    symbols = re.findall(
        r"^(\S+) ([A-Za-z]) ", execute("nm", "-P", library).stdout, re.MULTILINE
    )
    exported = {name for name, kind in symbols if kind in "TR"}
    assert "fashion_invoke" in exported
    assert all(name.startswith("fashion_") for name in exported)
    assert [
        name for name, kind in symbols if kind not in "TtRr" and name not in exported
    ] == ["processor.is_supported"]


def test_two_models_link_into_one_program(tmp_path):
    x = normal(1, 1, 24)
    builds = [
        compile_model(networks.perceptron(seed), tmp_path, "--name", name)
        for seed, name in enumerate(["first", "second"])
    ]
    (tmp_path / "two.c").write_text(TWO_MODELS)
    program = link(C99, tmp_path / "two.c", tmp_path / "a.out", *builds)
    first, second = (build.run({"x": x})["y"].tobytes() for build in builds)
    assert first != second
    assert pipe(program, x) == first + second


def test_example_builds_as_it_stands(fashion, tmp_path):
    build = fashion("--format", "8")
    program = link(C99, build.folder / "example.c", tmp_path / "example", build)
    images = networks.load_fashion_test()[0]["image"][:1]
    images.tofile(tmp_path / "image.bin")
    name, *printed = execute(program, tmp_path / "image.bin").stdout.split()
    assert name == "probabilities:"
    expected = build.run({"image": images})["probabilities"].ravel()
    np.testing.assert_array_equal(np.array(printed, np.float32), expected)


def test_program_in_the_manual_runs(fashion, tmp_path):
    build = fashion("--format", "8")
    source = re.search(
        r"```c\n(.*?)```", (ROOT / "docs/c-interface.md").read_text(), re.DOTALL
    )[1]
    (tmp_path / "main.c").write_text(source)
    program = link(("cc", *STRICT), tmp_path / "main.c", tmp_path / "a.out", build)
    images = networks.load_fashion_test()[0]["image"][:1]
    choice = build.run({"image": images})["probabilities"].argmax()
    assert pipe(program, images).decode() == f"class {choice}\n"


@pytest.mark.parametrize("stem", ["stdio", "features"])
def test_a_model_hides_no_file_of_the_system(stem, tmp_path):
    model = save_model(networks.perceptron(), tmp_path / f"{stem}.onnx")
    folder = quantize(model, tmp_path / "out").folder
    (tmp_path / "main.c").write_text(
        f"""
        #include "{stem}_model.h"
        #include <math.h>
        #include <stdio.h>
        int main(void) {{ return puts("") < cos({stem}_model_arena_bytes()) - 1; }}
        """
    )
    flags = (f"-I{folder}", f"-L{folder}", f"-l:lib{stem}_model.a", "-lm")
    execute(*C99, "main.c", *flags, cwd=tmp_path)
    execute(tmp_path / "a.out")


def test_a_name_of_the_system_that_is_given(small, tmp_path):
    options = (small[0], "-o", tmp_path / "out", "--name")
    # Whatever this machine's C library includes for the standard headers.
    source = tmp_path / "all.c"
    standard = "assert errno fenv math pthread signal stdint stdio stdlib string time"
    source.write_text("".join(f"#include <{name}.h>\n" for name in standard.split()))
    included = execute("cc", "-D_GNU_SOURCE", "-M", source).stdout
    for name in set(
        re.findall(r"/include/(?:x86_64-linux-gnu/)?([a-z]\w*)\.h", included)
    ):
        assert f"--name {name}_model" in refusal(*options, name, status=2)
    assert "not with -L" in tool(*options, "m").stderr


def test_a_plan_with_the_name_of_a_header(small, tmp_path):
    plan = quantize(small[0], tmp_path / "first").plan | {"name": "stdio"}
    (tmp_path / "plan.json").write_text(json.dumps(plan))
    build = quantize(small[0], tmp_path / "out", "--plan", tmp_path / "plan.json")
    assert [path.name for path in build.folder.glob("*.h")] == ["stdio_model.h"]
