"""Trains the bundled Fashion-MNIST classifier and writes it with its samples.

Needs PyTorch, onnx, and Debian's dataset-fashion-mnist (Zalando Research, MIT).
"""

import argparse
import gzip
import io
import sys
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

SEED = 0
BATCH = 128
CLASSES = 10
REQUIRED_ACCURACY = 0.9
CALIBRATION_SAMPLES = 200
TEST_SAMPLES = 500

Split = tuple[Tensor, Tensor]


def read_idx(path: Path, header_bytes: int) -> Tensor:
    values = np.frombuffer(
        gzip.decompress(path.read_bytes()), np.uint8, offset=header_bytes
    )
    return torch.from_numpy(values.copy())


def load_split(folder: Path, prefix: str) -> Split:
    """Returns pictures, (N, 1, 28, 28) from 0 to 1, and their labels."""
    pixels = read_idx(folder / f"{prefix}-images-idx3-ubyte.gz", 16)
    labels = read_idx(folder / f"{prefix}-labels-idx1-ubyte.gz", 8)
    return pixels.reshape(-1, 1, 28, 28).float() / 255, labels.long()


def convolution(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs)
    )


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first = convolution(channels, channels)
        self.second = convolution(channels, channels)

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu(features + self.second(torch.relu(self.first(features))))


class Classifier(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = convolution(1, 16)
        self.widen = convolution(16, 32)
        self.block = Residual(32)
        self.head = nn.Linear(32 * 7 * 7, CLASSES)

    def logits(self, image: Tensor) -> Tensor:
        features = torch.relu(torch.max_pool2d(self.stem(image), 2))
        features = torch.relu(torch.max_pool2d(self.widen(features), 2))
        return self.head(self.block(features).flatten(1))

    def forward(self, image: Tensor) -> Tensor:
        return self.logits(image).softmax(dim=1)


def train(model: Classifier, split: Split, epochs: int) -> None:
    images, labels = split
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.02)
    steps = epochs * -(-len(images) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, max_lr=5e-3, total_steps=steps
    )
    model.train()
    for epoch in range(epochs):
        for batch in torch.randperm(len(images)).split(BATCH):
            optimizer.zero_grad()
            nn.functional.cross_entropy(
                model.logits(images[batch]), labels[batch]
            ).backward()
            optimizer.step()
            schedule.step()
        print(f"epoch {epoch + 1} of {epochs}", file=sys.stderr)
    model.eval()


@torch.no_grad()
def accuracy(model: Classifier, split: Split) -> float:
    images, labels = split
    predictions = torch.cat(
        [model(batch).argmax(dim=1) for batch in images.split(BATCH)]
    )
    return float((predictions == labels).float().mean())


def export(model: Classifier, example: Tensor, path: Path) -> None:
    """Writes the model with an open batch, and with its batch norms unfolded."""
    buffer = io.BytesIO()
    torch.onnx.export(
        model,
        (example,),
        buffer,
        dynamo=False,
        opset_version=17,
        do_constant_folding=False,
        input_names=["image"],
        output_names=["probabilities"],
        dynamic_axes={"image": {0: "batch"}, "probabilities": {0: "batch"}},
    )
    exported = onnx.load_from_string(buffer.getvalue())
    # The exporter may leave stack traces, with this machine's paths, in doc strings.
    onnx.helper.strip_doc_string(exported)
    exported.doc_string = "Classifies Fashion-MNIST pictures, with pixels from 0 to 1."
    onnx.checker.check_model(exported, full_check=True)
    onnx.save(exported, path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data", type=Path, default=Path("/usr/share/datasets/fashion-mnist")
    )
    parser.add_argument(
        "--output", type=Path, default=Path(__file__).parent / "fashion"
    )
    parser.add_argument("--epochs", type=int, default=4)
    arguments = parser.parse_args()

    # The order of a threaded sum, and so the trained weights, would vary by machine.
    torch.set_num_threads(1)
    torch.manual_seed(SEED)
    training, test = (
        load_split(arguments.data, "train"),
        load_split(arguments.data, "t10k"),
    )
    model = Classifier()
    train(model, training, arguments.epochs)
    top1 = accuracy(model, test)
    print(f"top-1 on {len(test[0])} test pictures: {top1:.2%}")
    if top1 < REQUIRED_ACCURACY:
        sys.exit(f"top-1 is below {REQUIRED_ACCURACY:.0%}; nothing was written")

    arguments.output.mkdir(parents=True, exist_ok=True)
    export(model, test[0][:1], arguments.output / "model.onnx")
    np.savez_compressed(
        arguments.output / "calib.npz", image=training[0][:CALIBRATION_SAMPLES].numpy()
    )
    np.savez_compressed(
        arguments.output / "test.npz",
        image=test[0][:TEST_SAMPLES].numpy(),
        labels=test[1][:TEST_SAMPLES].numpy(),
    )


if __name__ == "__main__":
    main()
