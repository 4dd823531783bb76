"""Quantizes a model to int8 with NNCF, and runs it in OpenVINO on one thread."""

import contextlib
import importlib
import io
import logging
import os
import sys
from pathlib import Path
from typing import Any

from library import BoundModel, Tensors

REQUIREMENTS = Path(__file__).with_name("requirements-openvino.txt")

# What OpenVINO calls the instructions of a target.
INSTRUCTIONS = {
    "x86-64-v4": "AVX512_CORE",
    "x86-64-v3-vnni": "AVX2_VNNI",
    "x86-64-v3": "AVX2",
    "x86-64-v2": "SSE41",
}


def hold_to(target: str) -> bool:
    """Whether the target has fewer instructions than a host may, and so a limit."""
    if target in INSTRUCTIONS:
        os.environ["ONEDNN_MAX_CPU_ISA"] = INSTRUCTIONS[target]
    return target in INSTRUCTIONS


def load(package: str) -> Any:
    """Both packages would report their use to Intel, unless they cannot."""
    os.environ["NNCF_CI"] = "1"
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    return importlib.import_module(package)


def quantize(
    model: Path, samples: list[Tensors], is_transformer: bool, path: Path
) -> None:
    openvino, nncf = load("openvino"), load("nncf")
    nncf.set_log_level(logging.ERROR)
    network = openvino.Core().read_model(model)
    network.reshape({name: list(array.shape) for name, array in samples[0].items()})
    with contextlib.redirect_stdout(io.StringIO()):
        quantized = nncf.quantize(
            network,
            nncf.Dataset(samples),
            preset=nncf.QuantizationPreset.MIXED,
            model_type=nncf.ModelType.TRANSFORMER if is_transformer else None,
            subset_size=len(samples),
        )
    openvino.save_model(quantized, path, compress_to_fp16=False)


class OpenVinoSession(BoundModel):
    """With buffers bound once, as those of the library in `folder` are."""

    def __init__(self, model: Path, folder: Path) -> None:
        super().__init__(folder)
        openvino = load("openvino")
        # Without the hint, what is not int8 would be bf16 on some processors.
        settings = {
            "INFERENCE_NUM_THREADS": 1,
            "NUM_STREAMS": 1,
            "INFERENCE_PRECISION_HINT": "f32",
            "ENABLE_CPU_PINNING": False,
        }
        compiled = openvino.Core().compile_model(model, "CPU", settings)
        self._request = compiled.create_infer_request()
        for name, array in (self.inputs | self.outputs).items():
            self._request.set_tensor(name, openvino.Tensor(array, shared_memory=True))

    def __call__(self) -> None:
        self._request.infer(share_outputs=True)
