"""The zoo's models: how each is exported, and how its samples are prepared."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import timm
import torch
import transformers
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from zoo_data import SAMPLE_RATE, Data, Split, ZooError

SENTENCE_LENGTH = 64
WINDOW_LENGTH = 128
TEXT_INPUTS = ["input_ids", "attention_mask"]

# Arrays by ONNX name, with samples along the first axis.
Samples = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Recipe:
    """Both steps take the name of the model's repository first."""

    prepare: Callable[[str, Data], Samples]
    export: Callable[[str, Samples, Path], None]
    scores: Callable[[Data], list[float]] | None = None


def prepare_timm(repository: str, data: Data) -> Samples:
    model = timm.create_model(f"hf-hub:{repository}", pretrained=False)
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    pictures, labels = data.pictures()
    pixels = np.stack([transform(picture).numpy() for picture in pictures])
    return {"pixel_values": pixels, "labels": np.array(labels)}


def prepare_vit(repository: str, data: Data) -> Samples:
    processor = transformers.AutoImageProcessor.from_pretrained(repository)
    pictures, labels = data.pictures()
    pixels = processor(pictures, return_tensors="pt")["pixel_values"].numpy()
    return {"pixel_values": pixels, "labels": np.array(labels)}


def tokenize(
    repository: str, texts: list[str], inputs: list[str], split: Split
) -> Samples:
    """Only a calibration sentence may be cut, since a label is for all of its text."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(repository)
    tokens = tokenizer(
        texts,
        padding="max_length",
        truncation=split == "calib",
        max_length=SENTENCE_LENGTH,
    )
    for text, ids in zip(texts, tokens["input_ids"], strict=True):
        if len(ids) > SENTENCE_LENGTH:
            raise ZooError(f"more than {SENTENCE_LENGTH} tokens in {text!r}")
    return {name: np.array(tokens[name], np.int64) for name in inputs}


def prepare_sentences(repository: str, data: Data) -> Samples:
    inputs = [*TEXT_INPUTS, "token_type_ids"]
    return tokenize(repository, data.sentences(), inputs, data.split)


def prepare_reviews(repository: str, data: Data) -> Samples:
    reviews, labels = data.reviews()
    tokens = tokenize(repository, reviews, TEXT_INPUTS, data.split)
    return {**tokens, "labels": np.array(labels)}


def prepare_windows(repository: str, data: Data) -> Samples:
    tokenizer = transformers.AutoTokenizer.from_pretrained(repository)
    tokens = tokenizer(data.text(), verbose=False)["input_ids"]
    ids = np.array(data.windows(tokens, WINDOW_LENGTH), np.int64)
    return {"input_ids": ids, "attention_mask": np.ones_like(ids)}


def prepare_tokens(repository: str, data: Data) -> Samples:
    """The first token of each window."""
    windows = prepare_windows(repository, data)
    return {name: array[:, :1].copy() for name, array in windows.items()}


def prepare_sounds(repository: str, data: Data) -> Samples:
    extractor = transformers.AutoFeatureExtractor.from_pretrained(repository)
    features = extractor(data.sounds(), sampling_rate=SAMPLE_RATE, return_tensors="np")
    return {"input_features": features["input_features"]}


class OneOutput(torch.nn.Module):
    """Gives a model of the transformers library plain arguments and one result."""

    def __init__(self, model: torch.nn.Module, inputs: list[str], output: str) -> None:
        super().__init__()
        self.model, self.inputs, self.output = model, inputs, output

    def forward(self, *tensors: torch.Tensor) -> torch.Tensor:
        return self.model(**dict(zip(self.inputs, tensors, strict=True)))[self.output]


def input_names(samples: Samples) -> list[str]:
    return [name for name in samples if name != "labels"]


def check_export(
    module: torch.nn.Module, arguments: dict[str, torch.Tensor], path: Path
) -> None:
    """An exporter's optimizer can write a valid model that computes something else."""
    with torch.no_grad():
        expected = module(*arguments.values()).numpy()
    feed = {name: tensor.numpy() for name, tensor in arguments.items()}
    [actual] = onnxruntime.InferenceSession(path).run(None, feed)
    error = np.linalg.norm(actual - expected) / np.linalg.norm(expected)
    if not error < 1e-3:
        raise ZooError(f"the export differs from PyTorch's model by {error:.1%}")


def export_module(
    module: torch.nn.Module, samples: Samples, output: str, path: Path, dynamo: bool
) -> None:
    """Exports with torch.export if `dynamo`, and otherwise with TorchScript."""
    arguments = {
        name: torch.from_numpy(samples[name][:1]) for name in input_names(samples)
    }
    torch.onnx.export(
        module.eval(),
        tuple(arguments.values()),
        path,
        input_names=list(arguments),
        output_names=[output],
        opset_version=18 if dynamo else 17,
        dynamo=dynamo,
        external_data=False,
        verbose=False,
    )
    check_export(module, arguments, path)


def export_timm(repository: str, samples: Samples, path: Path, dynamo: bool) -> None:
    model = timm.create_model(f"hf-hub:{repository}", pretrained=True)
    export_module(model, samples, "logits", path, dynamo)


def export_transformer(
    load: Callable[[str], torch.nn.Module],
    repository: str,
    samples: Samples,
    path: Path,
    dynamo: bool,
    output: str = "logits",
) -> None:
    module = OneOutput(load(repository), input_names(samples), output)
    export_module(module, samples, output, path, dynamo)


def download_onnx(repository: str, _samples: Samples, path: Path) -> None:
    shutil.copyfile(hf_hub_download(repository, "onnx/model.onnx"), path)


def load_whisper_encoder(repository: str) -> torch.nn.Module:
    return transformers.WhisperModel.from_pretrained(repository).encoder


load_vit = transformers.AutoModelForImageClassification.from_pretrained
load_classifier = transformers.AutoModelForSequenceClassification.from_pretrained
load_gpt = partial(transformers.AutoModelForCausalLM.from_pretrained, use_cache=False)

RECIPES = {
    "resnet18": Recipe(prepare_timm, partial(export_timm, dynamo=False)),
    "resnet50": Recipe(prepare_timm, partial(export_timm, dynamo=True)),
    "vit": Recipe(prepare_vit, partial(export_transformer, load_vit, dynamo=True)),
    "minilm": Recipe(prepare_sentences, download_onnx, lambda data: data.pairs()[1]),
    "distilbert": Recipe(
        prepare_reviews, partial(export_transformer, load_classifier, dynamo=False)
    ),
    "distilgpt2": Recipe(
        prepare_windows, partial(export_transformer, load_gpt, dynamo=True)
    ),
    "distilgpt2_token": Recipe(
        prepare_tokens, partial(export_transformer, load_gpt, dynamo=True)
    ),
    "whisper": Recipe(
        prepare_sounds,
        partial(
            export_transformer,
            load_whisper_encoder,
            dynamo=False,
            output="last_hidden_state",
        ),
    ),
}
