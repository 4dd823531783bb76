"""Uses each function of the package on the model beside it, in the working folder."""

from pathlib import Path

import numpy as np
import posit_quantize as pq

here = Path(__file__).parent
model = here / "model.onnx"
x = np.random.default_rng(0).standard_normal((32, 2, 6, 6), np.float32)

assert pq.inspect(model).report["problems"] == []

build = pq.quantize(model, x[:16], x[16:], output="calibrated", name="net", format=8)
assert (build.folder / "libnet.a").exists()
assert build.plan["tensors"][0]["format"].startswith("posit<8,")
assert build.report["comparison"]["outputs"][0]["sqnr_db"] > 20

planned = pq.quantize(model, plan=here / "plan.json", output="planned")
session = pq.Session(planned.folder)
assert session.get_inputs()[0].shape == [1, 2, 6, 6]
(y,) = session.run(["y"], {"x": x})
assert y.shape == (32, 3)
assert pq.evaluate(planned, x).report["comparison"]["samples"] == 32

rows = pq.sweep(model, x[:16], x[16:], formats=["4/8", "posit16"]).report["rows"]
assert [row["format"] for row in rows[:3]] == ["FP32", "4/8", "posit16"]

assert pq.decode(pq.encode([0.3], "posit8e0"), "posit8e0") == pq.round(0.3, "posit8e0")

try:
    pq.quantize(model, x, max_flash=1, output="missed")
except pq.BudgetError as error:
    assert isinstance(error, pq.Error) and error.nearest.folder.exists()
else:
    raise AssertionError("a missed budget must raise")
