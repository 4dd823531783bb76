"""Runs the textual IR tests against the programs of a build folder."""

import os

import lit.formats

build = lit_config.params["build"]

config.name = "posit-quantize"
config.test_format = lit.formats.ShTest(execute_external=False)
config.suffixes = [".mlir", ".test"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(build, "tests", "lit")
config.environment["PATH"] = os.pathsep.join(
    [os.path.join(build, "bin"), lit_config.params["llvm_tools"], os.environ["PATH"]]
)

# Both read the LLVM dialect. %jit runs its main, and %link makes a program of it.
runtime = os.path.join(build, "runtime", "libposit-runtime")
printing = os.path.join(
    lit_config.params["llvm_tools"], "..", "lib", "libmlir_c_runner_utils.so"
)
config.substitutions += [
    (
        "%jit",
        f'mlir-runner --entry-point-result=void "--shared-libs={runtime}.so,{printing}"',
    ),
    (
        "%link",
        f'mlir-translate --mlir-to-llvmir | clang -w -O1 -x ir - -x none "{runtime}.a"',
    ),
    (
        "%runtime_headers",
        '"' + os.path.join(config.test_source_root, "../../runtime/include") + '"',
    ),
]
