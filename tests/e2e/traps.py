"""Holds graphs that trip quantizers to ONNX Runtime, each calibrated on its own input."""

import numpy as np
from harness import assert_close, compile_model, random_samples, run_reference

FLOORS = {"fp32": 80, "16": 45, "default": 22}


class Trap:
    """Checks models in one format."""

    def __init__(self, scratch, number_format):
        self.scratch = scratch
        self.options = () if number_format == "default" else ("--format", number_format)
        self.floor = FLOORS[number_format]

    def check(self, model, samples=None, expected=None):
        """Returns the build and its outputs. Integer outputs must be exact."""
        samples = samples or random_samples(model, 2)
        expected = expected or run_reference(model, samples)
        build = compile_model(model, self.scratch, *self.options, calibration=samples)
        actual = build.run(samples)
        assert_close(expected, actual, self.floor)
        for name, array in expected.items():
            if array.dtype.kind != "f":
                np.testing.assert_array_equal(actual[name], array)
        return build, actual
