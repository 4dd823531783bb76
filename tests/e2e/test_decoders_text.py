"""Decoders from Python: text, streaming, and inputs from an encoder."""

import decoders
import numpy as np
import posit_quantize as pq
import pytest
from decoders import END, LETTERS, WIDTH, compute_logits, draw_tokens
from harness import decibels, normal, refusal, run_reference, save_model

TEXT = "".join(LETTERS[token % END] for token in draw_tokens(500))


def encode(text):
    return [LETTERS.index(letter) for letter in text]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("text")
    save_model(decoders.Decoder().model(), folder / "model.onnx")
    decoders.save_tokenizer(folder)
    (folder / "calib.txt").write_text(TEXT, encoding="utf-8-sig", newline="\r\n")
    return folder


@pytest.fixture(scope="module")
def build(home):
    model, text = home / "model.onnx", home / "calib.txt"
    return pq.quantize(model, text, context=40, output=home / "out")


def test_a_text_file_calibrates_as_its_tokens_do(build, home):
    tokens = np.reshape(encode(TEXT)[:480], (-1, 40))
    same = pq.quantize(home / "model.onnx", tokens, context=40, output=home / "same")
    assert same.plan["tensors"] == build.plan["tensors"]
    result = pq.evaluate(build.folder, home / "calib.txt")
    assert result.report["comparison"]["perplexity"]["tokens"] == 12 * 39


def test_text_streams_as_its_tokens_do(build):
    session = pq.Session(build.folder)
    options = {"temperature": 5, "seed": 3}
    tokens = list(session.generate(encode("Hé"), stop=[END], **options))
    assert len(set(tokens)) > 3
    assert encode("".join(session.generate("Hé", **options))) == tokens


def test_greedy_tokens_are_the_likeliest(home):
    options = {"context": 40, "format": "fp32", "output": home / "exact"}
    session = pq.quantize(home / "model.onnx", **options).session()
    tokens = [5, 9, 2, *session.generate([5, 9, 2])]
    assert len(tokens) == 40
    assert tokens[3:] == list(compute_logits(tokens).argmax(1)[2:-1])


def test_a_chat_resumes_where_it_stopped(build):
    session = build.session()
    stream = session.generate([5, 9], temperature=5, seed=1)
    said = [next(stream), next(stream)]
    resumed = list(session.generate([7], 6, temperature=1, seed=2, resume=True))
    assert resumed == list(session.generate([5, 9, *said, 7], 6, temperature=1, seed=2))
    with pytest.raises(pq.Error, match="context is full"):
        session.generate([1] * 41)


def test_the_command_says_that_it_takes_no_text(home):
    options = ("--context", 40, "--calib", home / "calib.txt", "-o", home / "none")
    assert "Python" in refusal(home / "model.onnx", *options)


class Listening(decoders.Decoder):
    """It also attends to an encoder's result, as Whisper's decoder does."""

    def attend(self, q, *others):
        self.inputs["encoded"] = (1, 30, WIDTH)
        keys, values = (
            self.split(self.op("MatMul", "encoded", self.weight(WIDTH, WIDTH)))
            for _ in range(2)
        )
        turned = self.op("Transpose", keys, perm=[0, 1, 3, 2])
        weights = self.op("Softmax", self.op("MatMul", self.split(q), turned))
        mixed, *presents = super().attend(q, *others)
        heard = self.join(self.op("MatMul", weights, values))
        return self.op("Add", mixed, heard), *presents


def test_an_encoders_keys_and_values_are_computed_once(tmp_path):
    model, tokens = Listening().model(), draw_tokens(1, 12)
    known = {
        "input_ids": tokens,
        "attention_mask": np.ones_like(tokens),
        "position_ids": np.arange(12)[None],
        "encoded": normal(1, 30, WIDTH, scale=0.5),
    }
    empty = np.zeros((1, decoders.GROUPS, 0, decoders.SIZE), np.float32)
    feed = {i.name: known.get(i.name, empty)[None] for i in model.graph.input}
    expected = run_reference(model, feed)["logits"][0, 0]

    made = pq.quantize(model, context=20, format="fp32", output=tmp_path, emit="fused")
    [fused] = tmp_path.glob("*fused*")
    assert fused.read_text().count("nn.once") == 2 * decoders.LAYERS
    session = made.session()
    with pytest.raises(pq.Error, match="other inputs"):
        session.step([1])
    session.reset({"encoded": known["encoded"]})
    actual = np.stack([session.step([token]) for token in tokens[0]])
    assert decibels(expected, actual) > 100
