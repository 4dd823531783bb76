"""If, Loop, Scan and model-local functions."""

import numpy as np
import onnx
import pytest
from harness import (
    assert_close,
    check_model,
    compile_model,
    normal,
    parse_json,
    refusal,
    run_reference,
    save_model,
    save_samples,
    tool,
)

BOTH = np.array([True, False])


def parse(text):
    header = '<ir_version: 10, opset_import: ["": 17, "local": 1]>'
    return onnx.parser.parse_model(header + text)


def refuse(text, scratch):
    return refusal(save_model(parse(text), scratch / "m.onnx"), "-o", scratch / "out")


def function(text, opset=17):
    return f'<domain: "local", opset_import: ["": {opset}, "local": 1]> {text}'


@pytest.mark.parametrize(("number_format", "floor"), [("fp32", 100), ("16", 50)])
def test_nested_ifs_read_outer_names(number_format, floor, tmp_path):
    model = parse("""g (bool a, bool b, float[3] x) => (float[3] y, float[3] z)
        <float[3] w = {1.5, 2, -3}> {
      n = Neg(x)
      y, z = If(a) <
        then_branch = t () => (float[3] p, float[3] q) {
          p = If(b) <then_branch = tt () => (float[3] r) { r = Mul(n, w) },
                     else_branch = te () => (float[3] r) { r = Exp(x) }>
          q = Identity(n) },
        else_branch = e () => (float[3] p, float[3] q) <float[3] v = {4, 5, 6}> {
          p = Add(x, v)
          q = Abs(p) }>
    }""")
    samples = {"a": BOTH.repeat(2), "b": np.tile(BOTH, 2), "x": normal(4, 3)}
    check_model(model, tmp_path, number_format, floor, samples)


def two_branches():
    """Two layers in one branch, and one in the other. The data chooses."""
    model = parse("""g (float[8, 64] x) => (float[8, 64] y) <float zero = {0}> {
      mean = ReduceMean<keepdims = 0>(x)
      c = Greater(mean, zero)
      y = If(c) <
        then_branch = t () => (float[8, 64] r) {
          h = MatMul(x, u)
          p = Relu(h)
          r = MatMul(p, v) },
        else_branch = e () => (float[8, 64] r) { r = MatMul(x, w) }>
    }""")
    for seed, (name, shape) in enumerate(
        {"u": (64, 256), "v": (256, 64), "w": (64, 64)}.items()
    ):
        weights = normal(*shape, scale=0.1, seed=seed)
        model.graph.initializer.append(onnx.numpy_helper.from_array(weights, name))
    return model, {"x": normal(16, 8, 64) + np.float32([0.3, -0.3] * 8)[:, None, None]}


@pytest.mark.parametrize("options", ["", "--arith posit", "--threads 2"])
def test_skipping_a_branch_changes_no_result(options, tmp_path):
    model, samples = two_branches()
    build = compile_model(model, tmp_path, *options.split(), calibration=samples)
    assert_close(run_reference(model, samples), build.run(samples), 30)


def test_only_the_branch_taken_is_run(tmp_path):
    model, samples = two_branches()
    build = compile_model(model, tmp_path, "--target", "rv32imc", calibration=samples)

    def count(sample):
        data = save_samples({"x": samples["x"][sample][None]}, tmp_path / "one.npz")
        result = tool("bench", build.folder, "--input", data, "--json")
        return parse_json(result.stdout)["instructions"]

    # The branches' products are as 8 to 1.
    assert count(0) > 3 * count(1)


def test_constant_condition_imports_one_branch(tmp_path):
    model = parse("""g (float[3] x) => (float[3] y) <bool c = {0}> {
      y = If(c) <then_branch = t () => (float[3] r) { r = local.Unknown(x) },
                 else_branch = e () => (float[3] y) { y = Neg(x) }>
    }""")
    x = normal(1, 3)
    y = compile_model(model, tmp_path, "--format", "fp32").run({"x": x})["y"]
    np.testing.assert_array_equal(y, -x)


@pytest.mark.parametrize(("op", "bad"), [("Gather", 7), ("Div", 0)])
def test_only_the_branch_taken_can_fault(op, bad, tmp_path):
    model = parse(f"""g (bool c, int64[3] x, int64[3] i) => (int64[3] y) {{
      y = If(c) <then_branch = t () => (int64[3] r) {{ r = {op}(x, i) }},
                 else_branch = e () => (int64[3] r) {{ r = Neg(x) }}>
    }}""")
    x, i = np.array([[4, 5, 6]] * 2), np.array([[2, 1, 2], [1, bad, 1]])
    build = check_model(model, tmp_path, samples={"c": BOTH, "x": x, "i": i})
    faulty = save_samples({"c": ~BOTH, "x": x, "i": i}, tmp_path / "faulty.npz")
    message = refusal(
        "run", build.folder, "--input", faulty, "--output", tmp_path / "y"
    )
    assert ("range" if op == "Gather" else "zero") in message


def test_branches_of_two_ranks_are_refused(tmp_path):
    text = """g (bool c, float[3] x) => (float[N] y) {
      [pick] y = If(c) <
        then_branch = t () => (float[3] r) { r = Neg(x) },
        else_branch = e () => (float[3, 1] r) { r = Flatten(x) }>
    }"""
    message = refuse(text, tmp_path)
    assert "'pick'" in message and "float32 [3] or float32 [3, 1]" in message


@pytest.mark.parametrize("condition", ["Identity(c)", "local.Unknown(c)"])
def test_unsupported_ops_in_branches_are_listed(condition, tmp_path):
    text = f"""g (bool c, float[3] x) => (float[3] y) {{
      d = {condition}
      y = If(d) <then_branch = t () => (float[3] r) {{ [first] r = local.A(x) }},
                 else_branch = e () => (float[3] r) {{ [second] r = Det(x) }}>
    }}"""
    message = refuse(text, tmp_path)
    assert all(word in message for word in ("first", "second"))


@pytest.mark.parametrize("trips", [0, 1, 5])
def test_loop_with_scan_outputs(trips, tmp_path):
    model = parse(f"""g (float[2] x) => (float[2] y, float[N, 2] all)
        <int64 n = {{{trips}}}, bool go = {{1}}> {{
      y, all = Loop(n, go, x) <body = b (int64 i, bool c, float[2] v)
          => (bool d, float[2] next, float[2] seen) {{
        d = Identity(c)
        f = Cast<to = 1>(i)
        seen = Mul(v, x)
        next = Add(seen, f) }}>
    }}""")
    check_model(model, tmp_path)


def early_exit(trips, outputs="y", results=""):
    return f"""g (float[4] table, float limit, bool go) => (float y)
        <int64 n = {{{trips}}}, float zero = {{0}}, int64 one = {{1}}> {{
      start = Cast<to = 7>(go)
      [search] {outputs} = Loop(n, go, zero) <body = b (int64 i, bool c, float sum)
          => (bool d, float next {results}) {{
        position = Add(i, start)
        item = Gather(table, position)
        next = Add(sum, item)
        d = Less(next, limit) }}>
    }}"""


def test_loop_stops_at_run_time(tmp_path):
    """The trips that are not taken would read beyond the table."""
    samples = {
        "table": np.tile(np.float32([9, 1, 2, 4]), (4, 1)),
        "limit": np.float32([0.5, 2, 6, 6]),
        "go": np.array([True, True, True, False]),
    }
    check_model(parse(early_exit(8)), tmp_path, samples=samples)


@pytest.mark.parametrize("shape", ["", "[1]"])
def test_loop_with_no_first_condition_heeds_its_body(shape, tmp_path):
    model = parse(f"""g (float x) => (float y, int64{shape} last)
        <int64 n = {{8}}, int64{shape} none = {{-1}}, float limit = {{10}}> {{
      y, last = Loop(n, "", x, none) <body = b (int64{shape} i, bool c, float v,
          int64{shape} before) => (bool d, float next, int64{shape} now) {{
        next = Add(v, v)
        now = Identity(i)
        d = Less(next, limit) }}>
    }}""")
    check_model(model, tmp_path, samples={"x": np.float32([1, 20, 0.001])})


def test_a_loop_with_no_limit_needs_a_bound(tmp_path):
    assert "add: --bound y=N" in refuse(early_exit(2**63 - 1), tmp_path)


def test_trips_share_the_weights_of_their_body(tmp_path):
    model = parse("""g (float[1, 8] x) => (float[1, 8] y) <int64 n = {6}> {
      y = Loop(n, "", x) <body = b (int64 i, bool c, float[1, 8] v)
          => (bool d, float[1, 8] next) {
        d = Identity(c)
        negated = Neg(w)
        product = MatMul(v, negated)
        next = Tanh(product) }>
    }""")
    weight = onnx.numpy_helper.from_array(normal(8, 8, scale=0.3), "w")
    model.graph.node[0].attribute[0].g.initializer.append(weight)
    build = check_model(model, tmp_path, "16", 50)
    assert build.report["memory"]["fp32_weight_bytes"] == 8 * 8 * 4


def test_scan_axes_and_directions(tmp_path):
    model = parse("""g (float[2] s, float[2, 5] a, float[5, 2] b)
        => (float[2] y, float[2, 5] p, float[5, 2] q) {
      y, p, q = Scan(s, a, b) <num_scan_inputs = 2, scan_input_axes = [-1, 0],
          scan_input_directions = [1, 0], scan_output_axes = [1, 0],
          scan_output_directions = [0, 1],
          body = b (float[2] v, float[2] i, float[2] j)
              => (float[2] next, float[2] m, float[2] n) {
        m = Mul(v, i)
        next = Add(m, j)
        n = Neg(next) }>
    }""")
    check_model(model, tmp_path)


def test_functions_with_attributes_and_omitted_inputs(tmp_path):
    model = parse(
        """g (float[9] x) => (float[9] a, float[9] b, float[9] c) <float top = {0.1}> {
          a = local.Outer<slope = 0.5>(x, top)
          b = local.Outer(x)
          c = local.Inner(x)
        }"""
        + function("""Outer <slope: float = 0.25> (x, high) => (y) {
          t = local.Inner<alpha: float = @slope>(x)
          y = Clip(t, "", high) }""")
        + function(
            "Inner <alpha> (x) => (y) { y = LeakyRelu<alpha: float = @alpha>(x) }"
        )
    )
    x = normal(2, 9)
    actual = compile_model(model, tmp_path, "--format", "fp32").run({"x": x})
    for name, slope, high in [("a", 0.5, 0.1), ("b", 0.25, 99), ("c", 0.01, 99)]:
        expected = np.minimum(np.where(x < 0, x * slope, x), high)
        np.testing.assert_allclose(actual[name], expected, rtol=1e-6)


def test_functions_have_their_own_opsets_and_overloads(tmp_path):
    body = "F (x) => (y) { y = Softmax<axis = 0>(x) }"
    model = parse(
        "g (float[2, 3] x) => (float[2, 3] a, float[2, 3] b)"
        "{ a = local.F(x) b = local.F(x) }" + function(body, 11) + function(body)
    )
    model.functions[1].overload = model.graph.node[1].overload = "new"
    x = normal(1, 2, 3)
    actual = compile_model(model, tmp_path, "--format", "fp32").run({"x": x})
    e = np.exp(x)
    np.testing.assert_allclose(actual["a"], e / e.sum(), rtol=1e-5)
    np.testing.assert_allclose(actual["b"], e / e.sum(1, keepdims=True), rtol=1e-5)


def call_chain(length, last, calls="y = local.F{}(x)"):
    bodies = [calls.format(i + 1) for i in range(length)] + [last]
    return "g (float[3] x) => (float[3] y) { y = local.F0(x) }" + "".join(
        function(f"F{i} (x) => (y) {{ {body} }}") for i, body in enumerate(bodies)
    )


def test_runaway_functions_are_refused(tmp_path):
    assert "calls itself" in refuse(call_chain(2, "y = local.F0(x)"), tmp_path)
    assert "limit of 32" in refuse(call_chain(40, "y = Neg(x)"), tmp_path)
    doubling = call_chain(30, "y = Identity(x)", "t = local.F{0}(x) y = local.F{0}(t)")
    assert "limit of 200000 nodes" in refuse(doubling, tmp_path)


def test_inspect_lists_unsupported_ops_in_functions(tmp_path):
    path = save_model(parse(call_chain(1, "y = Det(x)")), tmp_path / "m.onnx")
    assert "F0#0/F1#0/Det#0" in tool("inspect", path).stdout
