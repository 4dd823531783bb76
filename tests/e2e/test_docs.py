"""Runs the commands and snippets of each page, in order, as a reader would.

A page starts in a folder like the top of the checkout, which also holds the files that
the pages take a reader to have.
"""

import os
import re
import shutil
import sys

import decoders
import networks
import pytest
from harness import (
    BIN,
    PACKAGES,
    ROOT,
    execute,
    make_model,
    normal,
    save_model,
    save_samples,
)
from onnx.helper import make_node
from ragged import VaryingGraph, save_feeds

PAGES = [ROOT / "README.md", ROOT / "models/README.md", *ROOT.glob("docs/*.md")]
# The dialects' pages are generated, and lit checks their examples.
PAGES = sorted(page for page in PAGES if not page.name.startswith("dialect-"))

# Commands that take minutes, or downloads, and the test that runs a short form of each.
SHORTER_ELSEWHERE = {
    r"\S*python3? eval/benchmarks/accuracy.py": "test_accuracy_benchmark.py",
    r"\S*python3? eval/benchmarks/\w+.py": "test_benchmark.py",
    r"\S*python3? eval/conformance/node_tests.py": "test_conformance.py",
}
# These run the tests themselves, repeat the whole build, or fetch pretrained models.
NOT_RUN = r"scripts/(quickstart|test|sanitize|fuzz|wheel)|\S*pip (install|wheel)|optimum-cli|python3 models/zoo|check-posit( --quick)? +#"

FLOAT_PROGRAM = """
func.func @square(%x: f32) -> f32 {
  %y = arith.mulf %x, %x : f32
  return %y : f32
}
"""

C_CALLER = """
alignas(fashion_ARENA_ALIGNMENT) static char arena[fashion_ARENA_BYTES];
static float image[fashion_INPUT0_ELEMENTS], scores[fashion_OUTPUT0_ELEMENTS];
static const void *const inputs[] = {image};
static void *const outputs[] = {scores};
"""


def read_blocks(page):
    pattern = r"^```(\w*)\n(.*?)^```"
    return re.findall(pattern, page.read_text(), re.MULTILINE | re.DOTALL)


def write_readers_files(folder):
    for name in "model.onnx", "net.onnx":
        shutil.copy(networks.FASHION, folder / name)
    shutil.copy(networks.FASHION_CALIB, folder)
    shutil.copy(networks.FASHION_TEST, folder)
    (folder / "main.c").write_text("int main(void) { return 0; }\n")
    (folder / "program.mlir").write_text(FLOAT_PROGRAM)
    (folder / "results.txt").write_text("8 0 add 40 40 60\n")

    nodes = [make_node("Relu", ["image"], ["boxes"])]
    nodes += [make_node("Sigmoid", ["boxes"], ["scores"])]
    nodes += [make_node("NonZero", ["scores"], ["kept"])]
    detector = make_model(nodes, {"image": (1, 1, 28, 28)}, ["kept"])
    save_model(detector, folder / "detector.onnx")

    nodes = [make_node("Add", ["frame", s], [f"{s}_next"]) for s in "hc"]
    inputs = dict.fromkeys(["frame", "h", "c"], (1, 8))
    save_model(make_model(nodes, inputs, ["h_next", "c_next"]), folder / "vad.onnx")
    save_samples({"frame": normal(4, 1, 8)}, folder / "frames.npz")

    graph = VaryingGraph()
    graph.op("MatMul", graph.noise(1, "sequence", 8), graph.weight(8, 8))
    save_model(graph.build(), folder / "encoder.onnx")
    save_feeds([graph.feed(sequence=n) for n in (3, 9)], folder / "sentences")

    (folder / "smol").mkdir()
    save_model(decoders.Endless().model(), folder / "smol/model.onnx")
    decoders.save_tokenizer(folder / "smol")
    (folder / "sample.txt").write_text("A few words to calibrate on.\n" * 20)
    save_samples({"input_ids": decoders.draw_tokens(2, 16)}, folder / "tokens.npz")


class Reader:
    """Has a method for each language of a block."""

    def __init__(self, folder, library):
        self.folder, self.library = folder, library
        for name in "models", "runtime":
            (folder / name).symlink_to(ROOT / name)
        (folder / "build").symlink_to(BIN.parent)
        write_readers_files(folder)

    def execute(self, *command):
        path = os.pathsep.join(
            [str(BIN), os.path.dirname(sys.executable), os.environ["PATH"]]
        )
        settings = (f"PATH={path}", f"HOME={self.folder}", "EDITOR=true")
        settings += (f"PYTHONPATH={PACKAGES}",)
        return execute("env", *settings, *command, cwd=self.folder)

    def sh(self, text):
        lines = []
        for line in text.replace("\\\n", " ").splitlines():
            tests = [t for p, t in SHORTER_ELSEWHERE.items() if re.match(p, line)]
            if tests:
                check_script(line, tests[0])
            elif not re.match(NOT_RUN, line):
                lines.append(line)
        self.execute("bash", "-euo", "pipefail", "-c", "\n".join(lines))

    def python(self, text):
        (self.folder / "snippet.py").write_text(text)
        self.execute("python", "snippet.py")

    def js(self, text):
        (self.folder / "snippet.mjs").write_text(text)
        self.execute("node", "snippet.mjs")

    def c(self, text, compiler=("clang-22", "-xc")):
        """Statements go into a main, and are run. Anything else is compiled."""
        text = text.replace("NAME_", "fashion_")
        includes = re.findall(r"^#include .*\n", text, re.MULTILINE)
        body = re.sub(r"^#include .*\n", "", text, flags=re.MULTILINE)
        source = '#include "fashion.h"\n' + "".join(includes)
        flags = [f"-I{self.library}", "-Iruntime/include"]
        flags += [f"-I{built}" for built in self.folder.glob("*.posit")]
        is_statements = re.search(r"^[^\s/].* = [^{]*\(", body, re.MULTILINE)
        if is_statements:
            source += f"{C_CALLER}int main(void) {{\n{body}}}\n"
            flags += ["-xnone", self.library / "libfashion.a"]
            flags += ["build/runtime/libposit-runtime.a", "-o", "snippet"]
        else:
            source += body
            flags += ["-fsyntax-only"]
        (self.folder / "snippet.c").write_text("#include <stdalign.h>\n" + source)
        self.execute(*compiler, "snippet.c", *flags)
        if is_statements:
            self.execute("./snippet")
        elif "int main" in body:
            (self.folder / "main.c").write_text(text)
            shutil.copytree(self.library, self.folder / "fashion.posit")

    def cpp(self, text):
        self.c(text, ("clang++-22", "-std=c++20", "-I/usr/include/eigen3", "-xc++"))

    def cmake(self, text):
        (self.folder / "CMakeLists.txt").write_text(text)
        self.execute("cmake", "-GNinja", "-B", "user", "-DCMAKE_PREFIX_PATH=.local")
        self.execute("cmake", "--build", "user")

    def mlir(self, text):
        program = f"func.func @example(%x: f32) {{\n{text}return\n}}\n"
        (self.folder / "snippet.mlir").write_text(program)
        self.execute("posit-opt", "snippet.mlir")


def check_script(line, test):
    """The script has the options that the line gives it, and `test` runs it."""
    script = ROOT / line.split()[1]
    assert script.stem in (ROOT / "tests/e2e" / test).read_text()
    known = execute(sys.executable, script, "--help").stdout
    assert set(re.findall(r"--[\w-]+", line)) <= set(re.findall(r"--[\w-]+", known))


def follow(page, fashion, folder):
    entries = ("--threads", "2", "--selftest", "--uint8-input", "image=1/255,0")
    reader = Reader(folder, fashion(*entries, "--arith", "posit").folder)
    blocks = []
    for language, text in read_blocks(page):
        if language == "python" and blocks and blocks[-1][0] == language:
            text = blocks.pop()[1] + text
        if language not in ("", "text", "json"):
            blocks.append((language, text))
    for language, text in blocks:
        getattr(reader, language)(text)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_page_can_be_followed(page, fashion, tmp_path):
    follow(page, fashion, tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_its_links_lead_somewhere(page):
    for path, anchor in re.findall(
        r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text()
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            titles = [re.sub(r"\]\(.*?\)", "", title).lower() for title in titles]
            anchors = [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles]
            assert anchor in anchors, f"{path}#{anchor}"
