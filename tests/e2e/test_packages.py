"""What is installed works from elsewhere, with nothing from the build folder."""

import re
import shutil

import networks
import pytest
from harness import BIN, ROOT, execute

MODEL_AND_RUNTIME = """
#include "fashion.h"
#include "posit/posit.h"

static _Alignas(fashion_ARENA_ALIGNMENT) char arena[fashion_ARENA_BYTES];
static float image[fashion_INPUT0_ELEMENTS], scores[fashion_OUTPUT0_ELEMENTS];

int main(void) {
  if (fashion_run(arena, image, scores) != fashion_OK)
    return 1;
  float total = 0;
  for (int i = 0; i < fashion_OUTPUT0_ELEMENTS; ++i)
    total += scores[i];
  const posit_format format = POSIT_FORMAT(8, 0, POSIT_NEAREST);
  uint8_t code;
  posit8_from_float_array(format, &total, &code, 1);
  return code == 0x40 ? 0 : 2;
}
"""

DIALECT_USER = """
#include "dialect/NN/Transforms/Passes.h"
#include "dialect/Posit/IR/PositOps.h"
#include "dialect/Posit/Transforms/Passes.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Pass/Pass.h"

int main() {
  mlir::MLIRContext context;
  context.loadDialect<pq::posit::PositDialect>();
  llvm::outs() << mlir::parseType("!posit<8, 1>", &context) << ' '
               << pq::posit::createLowerToFloat()->getArgument() << ' '
               << pq::nn::createSinkTransposes()->getArgument();
}
"""


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    execute("cpack", "--config", BIN.parent / "CPackConfig.cmake", "-B", folder)
    (path,) = folder.glob("posit-quantize_*.deb")
    return path


@pytest.fixture(scope="module")
def prefix(package, tmp_path_factory):
    root = tmp_path_factory.mktemp("with space")
    execute("dpkg-deb", "--extract", package, root)
    return root / "usr"


def configure(folder, prefix, lines, *options, status=0):
    start = "cmake_minimum_required(VERSION 3.20)\n"
    (folder / "CMakeLists.txt").write_text(start + "\n".join(lines))
    for path in networks.FASHION, networks.FASHION_CALIB:
        shutil.copy(path, folder)
    options += ("-S", folder, "-B", folder / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    return execute("cmake", "-GNinja", *options, status=status)


def test_the_package_declares_every_library_that_it_loads(package, prefix):
    depends = execute("dpkg-deb", "--field", package, "Depends").stdout
    declared = {item.split()[0] for item in depends.split(",")}
    programs = list((prefix / "bin").iterdir())
    assert len(programs) == 4
    dynamic = execute("readelf", "--dynamic", *programs).stdout
    for library in set(re.findall(r"Shared library: \[(.*)\]", dynamic)):
        owners = execute("dpkg", "--search", f"*/{library}").stdout.splitlines()
        assert declared & {line.split(":")[0] for line in owners}, library


def test_nothing_points_back_at_the_checkout(prefix):
    for path in prefix.rglob("*"):
        if path.suffix in (".cmake", ".h") or path.parent.name == "bin":
            assert bytes(ROOT) not in path.read_bytes(), path


def test_no_library_is_loaded_from_the_working_folder(tmp_path):
    (tmp_path / "libz.so.1").write_text("no library")
    execute(BIN / "posit-quantize", "--version", cwd=tmp_path)


def test_the_main_job_runs(prefix, tmp_path):
    for path in networks.FASHION, networks.FASHION_CALIB:
        shutil.copy(path, tmp_path)
    command = (prefix / "bin/posit-quantize", "model.onnx", "--calib", "calib.npz")
    execute(*command, "--target", "rv32imc", "--selftest", cwd=tmp_path)
    assert (tmp_path / "model.posit/libmodel.a").exists()


def test_a_model_is_a_target_that_follows_its_data(prefix, tmp_path):
    (tmp_path / "main.c").write_text(MODEL_AND_RUNTIME)
    lines = [
        "project(user C)",
        "find_package(PositQuantize 0.1 REQUIRED COMPONENTS Runtime)",
        'posit_quantize_add_model(fashion model.onnx CALIB calib.npz OPTIONS --format "posit<8,1>")',
        "add_executable(user main.c)",
        "target_link_libraries(user PRIVATE fashion PositQuantize::Runtime)",
    ]
    configure(tmp_path, prefix, lines)
    build = ("cmake", "--build", tmp_path / "build")
    assert "Quantizing" in execute(*build).stdout
    execute(tmp_path / "build/user")
    assert "Quantizing" not in execute(*build).stdout
    (tmp_path / "calib.npz").touch()
    assert "Quantizing" in execute(*build).stdout


def test_a_cross_build_names_its_target(prefix, tmp_path):
    lines = ["project(user NONE)", "find_package(PositQuantize REQUIRED)"]
    call = "posit_quantize_add_model(fashion model.onnx {})"
    cross = "-DCMAKE_SYSTEM_NAME=Generic"
    failure = configure(tmp_path, prefix, [*lines, call.format("")], cross, status=1)
    assert "a cross build needs TARGET" in failure.stderr
    configure(tmp_path, prefix, [*lines, call.format("TARGET cortex-m4")], cross)
    execute("cmake", "--build", tmp_path / "build", "--target", "fashion-quantize")
    library = tmp_path / "build/fashion.posit/libfashion.a"
    assert re.search(r"Machine:\s+ARM", execute("readelf", "-h", library).stdout)


def test_the_dialects_link_into_another_program(prefix, tmp_path):
    (tmp_path / "main.cpp").write_text(DIALECT_USER)
    lines = [
        "project(user C CXX)",
        "find_package(PositQuantize REQUIRED COMPONENTS Dialects)",
        "add_executable(user main.cpp)",
        "target_link_libraries(user PositQuantize::PositTransforms PositQuantize::NNTransforms)",
    ]
    configure(tmp_path, prefix, lines)
    execute("cmake", "--build", tmp_path / "build")
    words = execute(tmp_path / "build/user").stdout
    assert words == "!posit<8, 1> posit-lower-to-float nn-sink-transposes"
