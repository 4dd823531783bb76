"""The module and the page of `--target wasm32`, in Node and in a browser."""

import functools
import json
import re
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import browser
import decoders
import networks
import numpy as np
import pytest
from harness import (
    admit_non_finite,
    compile_model,
    decibels,
    execute,
    make_model,
    refusal,
)
from onnx.helper import make_node

WASM = ("--target", "wasm32")
IMAGE = np.load(networks.FASHION_TEST)["image"][:1]
ATTEMPT = "(f) => { try { f(); } catch (error) { return error.message; } }"


def evaluate(build, expression):
    """`model` is loaded, and `attempt` gives the message that a function throws."""
    module = json.dumps(next(build.folder.glob("*.mjs")).as_uri())
    script = f"""const model = await (await import({module})).load(), attempt = {ATTEMPT};
        const plain = (_, x) => ArrayBuffer.isView(x) ? Array.from(x, Number) : x;
        console.log(JSON.stringify({expression}, plain));"""
    return json.loads(execute("node", "--input-type=module", "-e", script).stdout)


def test_the_module_gives_the_librarys_bits(fashion):
    build = fashion(*WASM)
    image = f"Float32Array.from({IMAGE.ravel().tolist()})"
    outputs = evaluate(build, f"model.run({{ image: {image} }})")
    for name, expected in build.run({"image": IMAGE}).items():
        assert outputs[name] == expected.ravel().tolist()
        assert (
            f'"{name}": Float32Array;' in (build.folder / "fashion.d.mts").read_text()
        )
    assert (
        "i32x4.dot_i16x8_s"
        in execute("llvm-objdump-22", "-d", build.folder / "libfashion.a").stdout
    )


def test_bounds_keep_nan(tmp_path):
    x = np.float32([0, 6, np.nan, -1, 1, 7, np.inf, -np.inf])[None, None]
    nodes = [make_node(op, ["x", "six"], [op]) for op in ("Max", "Min")]
    model = make_model(nodes, {"x": (1, 8)}, ["Max", "Min"], {"six": np.float32(6)})
    build = compile_model(admit_non_finite(model), tmp_path, "--format", "fp32", *WASM)
    outputs = build.run({"x": x})
    np.testing.assert_array_equal(outputs["Max"], np.maximum(x, 6))
    np.testing.assert_array_equal(outputs["Min"], np.minimum(x, 6))


def test_conversions_and_bounds_are_single_instructions(fashion):
    archive = fashion(*WASM, "--format", "posit8").folder / "libfashion.a"
    code = execute("llvm-objdump-22", "-d", archive).stdout
    assert "f32x4.pmin" in code
    assert not re.search(r"extract_lane_s.*\n.*f32\.convert", code)


@pytest.mark.parametrize(
    ("image", "message"),
    [
        ("[]", "must be a Float32Array"),
        ("new Float32Array(3)", "has 3 elements"),
        ("new Float32Array(784).fill(NaN)", "not_finite"),
    ],
)
def test_bad_input_throws(image, message, fashion):
    call = f"attempt(() => model.run({{ image: {image} }}))"
    assert message in evaluate(fashion(*WASM), call)


def test_sizes_and_lengths(tmp_path):
    name = '</script>"\n'
    model = make_model([make_node("NonZero", [name], ["y"])], {name: ("n",)}, ["y"])
    build = compile_model(model, tmp_path, *WASM, "--dim", "n=1..9")
    inputs = f"{{ {json.dumps(name)}: Float32Array.of(0, 2, 0, 5) }}"
    assert evaluate(build, f"model.run({inputs}, {{ n: 4 }})") == {"y": [1, 3]}
    assert "shape is [9]" in evaluate(build, f"attempt(() => model.run({inputs}))")


def test_a_language_model_takes_steps(tmp_path):
    options = *WASM, "--context", 16, "--format", 16
    build = compile_model(decoders.Decoder().model(), tmp_path, *options)
    tokens = decoders.draw_tokens(6)
    steps = f"[model.step({tokens[:5].tolist()}), model.step([{tokens[5]}])]"
    expected = np.float32(decoders.compute_logits(tokens)[4:])
    assert decibels(expected, np.float32(evaluate(build, steps))) > 40
    assert "context_full" in evaluate(
        build, "attempt(() => model.step(Array(17).fill(0)))"
    )
    assert build.report["comparison"]["emulation"]["program"] == "node"


def test_a_c_program_links(fashion, tmp_path):
    folder = fashion(*WASM).folder
    (tmp_path / "main.c").write_text(
        '#include "fashion.h"\nint _start(void) { return fashion_invoke(0, 0, 0); }\n'
    )
    flags = "--target=wasm32", "-ffreestanding", "-nostdlib", f"-I{folder}"
    execute("clang-22", *flags, "main.c", folder / "libfashion.a", cwd=tmp_path)


def test_there_are_no_threads(small):
    assert "WebAssembly" in refusal(small[0], *WASM, "--threads", 2)


def test_the_page_runs_the_model(fashion, tmp_path):
    build = fashion(*WASM)
    IMAGE.tofile(tmp_path / "image.bin")
    (expected,) = build.run({"image": IMAGE}).values()
    handler = functools.partial(SimpleHTTPRequestHandler, directory=build.folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with browser.launch() as chromium:
            tab = chromium.new_page()
            tab.goto(f"http://127.0.0.1:{server.server_port}/")
            tab.set_input_files("input[type=file]", tmp_path / "image.bin")
            tab.click("button")
            tab.wait_for_selector("text=It took")
            shown = tab.inner_text("#results")
        server.shutdown()
    assert f"largest is number {expected.argmax()}." in shown
    assert repr(float(expected.max())) in shown
