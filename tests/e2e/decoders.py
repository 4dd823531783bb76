"""One tiny language model, written as each exporter would, and in NumPy."""

import json
import string

import numpy as np
from harness import normal
from onnx import TensorProto, helper
from ragged import VaryingGraph

VOCABULARY, WIDTH, HEADS, GROUPS, SIZE, LAYERS, POSITIONS = 75, 64, 4, 2, 16, 2, 160
LETTERS = [*string.ascii_letters, *string.digits, *" .,\n", *"áéíóúñçß"]
END = VOCABULARY - 1
F, I = np.float32, np.int64

TABLE = normal(VOCABULARY, WIDTH, scale=0.3, seed=1)
ANGLES = np.outer(np.arange(POSITIONS), 1000.0 ** -np.linspace(0, 1, SIZE // 2))
COS, SIN = np.cos(ANGLES).astype(F), np.sin(ANGLES).astype(F)
GAIN = 1 + normal(WIDTH, scale=0.1, seed=2)
SHAPES = {
    "q": (WIDTH, HEADS * SIZE),
    "k": (WIDTH, GROUPS * SIZE),
    "v": (WIDTH, GROUPS * SIZE),
    "o": (HEADS * SIZE, WIDTH),
    "up": (WIDTH, 96),
    "down": (96, WIDTH),
}
WEIGHTS = [
    {
        name: normal(*shape, scale=shape[0] ** -0.5, seed=(layer, index))
        for index, (name, shape) in enumerate(SHAPES.items())
    }
    for layer in range(LAYERS)
]


def draw_tokens(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, VOCABULARY, shape)


def save_tokenizer(folder):
    """It has a token for each letter, and one special token."""
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    vocabulary = {letter: n for n, letter in enumerate([*LETTERS, "<end>"])}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [{"id": END, "content": "<end>", "special": True, **flags}],
        "model": {"type": "BPE", "vocab": vocabulary, "merges": []},
        "decoder": {"type": "Fuse"},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))


def compute_logits(tokens):
    """For each token of one sequence, with no cache."""
    count = len(tokens)

    def norm(x):
        return GAIN * x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5)

    def split(x):
        heads = x.reshape(count, -1, SIZE).swapaxes(0, 1)
        return heads.repeat(HEADS // len(heads), axis=0)

    def rotate(x):
        a, b = np.split(x, 2, -1)
        cos, sin = COS[:count], SIN[:count]
        return np.concatenate([a * cos - b * sin, a * sin + b * cos], -1)

    x = TABLE[tokens].astype(np.float64)
    for w in WEIGHTS:
        q, k, v = (split(norm(x) @ w[name]) for name in "qkv")
        scores = np.tril(np.exp(rotate(q) @ rotate(k).swapaxes(1, 2) / SIZE**0.5))
        mixed = scores / scores.sum(-1, keepdims=True) @ v
        x = x + mixed.swapaxes(0, 1).reshape(count, -1) @ w["o"]
        x = x + np.maximum(norm(x) @ w["up"], 0) @ w["down"]
    return (norm(x) @ TABLE.T).astype(F)


class Decoder(VaryingGraph):
    """As Optimum exports it: plain operators, a mask, positions and a past."""

    cached_heads = GROUPS
    past_length = "past_sequence_length"

    def __init__(self, opset=18):
        super().__init__(opset)
        self.presents = []
        self.inputs["input_ids"] = (I, ("batch", "sequence"))
        self.prepare()
        x = self.op("Gather", TABLE, "input_ids")
        for layer, w in enumerate(WEIGHTS):
            normed = self.norm(x)
            q, k, v = (self.op("MatMul", normed, w[name]) for name in "qkv")
            pasts = [f"past_key_values.{layer}.{kind}" for kind in ("key", "value")]
            shape = ("batch", self.cached_heads, self.past_length, SIZE)
            self.inputs |= dict.fromkeys(pasts, shape)
            mixed, *presents = self.attend(q, k, v, *pasts)
            self.presents += presents
            x = self.op("Add", x, self.op("MatMul", mixed, w["o"]))
            wide = self.op("Relu", self.op("MatMul", self.norm(x), w["up"]))
            x = self.op("Add", x, self.op("MatMul", wide, w["down"]))
        logits = self.op("MatMul", self.norm(x), TABLE.T)
        self.nodes.append(helper.make_node("Identity", [logits], ["logits"]))

    def model(self):
        return self.build(["logits", *self.presents])

    def contrib(self, op_type, *operands, **attributes):
        return self.op(op_type, *operands, domain="com.microsoft", **attributes)

    def length(self, name):
        return self.op("Gather", self.op("Shape", name), I(1))

    def prepare(self):
        self.inputs["attention_mask"] = (I, ("batch", "total"))
        self.inputs["position_ids"] = (I, ("batch", "sequence"))
        added, total = self.length("input_ids"), self.length("attention_mask")
        rows = self.op("Range", self.op("Sub", total, added), total, I(1))
        columns = self.op("Range", I(0), total, I(1))
        seen = self.op("LessOrEqual", columns, self.op("Unsqueeze", rows, [1]))
        real = self.op("Cast", "attention_mask", to=TensorProto.BOOL)
        seen = self.op("And", seen, self.op("Unsqueeze", real, [1, 2]))
        self.mask = self.op("Where", seen, F(0), np.finfo(F).min)

    def norm(self, x):
        mean = self.op("ReduceMean", self.op("Pow", x, F(2)), [-1])
        root = self.op("Sqrt", self.op("Add", mean, F(1e-5)))
        return self.op("Mul", GAIN, self.op("Mul", x, self.op("Div", F(1), root)))

    def split(self, x):
        heads = self.op("Reshape", x, [0, 0, -1, SIZE])
        return self.op("Transpose", heads, perm=[0, 2, 1, 3])

    def join(self, x):
        return self.op(
            "Reshape", self.op("Transpose", x, perm=[0, 2, 1, 3]), [0, 0, -1]
        )

    def rotate(self, x):
        cos, sin = (
            self.op("Unsqueeze", self.op("Gather", np.tile(t, 2), "position_ids"), [1])
            for t in (COS, SIN)
        )
        first = self.op("Slice", x, [0], [SIZE // 2], [3])
        second = self.op("Slice", x, [SIZE // 2], [SIZE], [3])
        turned = self.op("Concat", self.op("Neg", second), first, axis=-1)
        return self.op("Add", self.op("Mul", x, cos), self.op("Mul", turned, sin))

    def repeat(self, x):
        copies = [1, 1, HEADS // GROUPS, 1, 1]
        expanded = self.op("Expand", self.op("Unsqueeze", x, [2]), copies)
        return self.op("Reshape", expanded, [0, HEADS, -1, SIZE])

    def attend(self, q, k, v, past_keys, past_values):
        keys = self.op("Concat", past_keys, self.rotate(self.split(k)), axis=-2)
        values = self.op("Concat", past_values, self.split(v), axis=-2)
        turned = self.op("Transpose", self.repeat(keys), perm=[0, 1, 3, 2])
        scores = self.op("MatMul", self.rotate(self.split(q)), turned)
        scores = self.op("Add", self.op("Mul", scores, F(SIZE**-0.5)), self.mask)
        mixed = self.op("MatMul", self.op("Softmax", scores), self.repeat(values))
        return self.join(mixed), keys, values


class Merged(Decoder):
    """An If on `use_cache_branch`, of which a decoder needs only one branch."""

    def model(self):
        model = super().model()
        graph = model.graph
        names = [output.name for output in graph.output]
        outputs = [helper.make_empty_tensor_value_info(name) for name in names]
        with_past = helper.make_graph(graph.node, "with_past", [], outputs)
        empty = [helper.make_node("Constant", [], [n], value_float=0.0) for n in names]
        without = helper.make_graph(empty, "without", [], outputs)
        del graph.node[:]
        for output in graph.output:
            output.name = f"chosen_{output.name}"
        graph.node.append(
            helper.make_node(
                "If",
                ["use_cache_branch"],
                [output.name for output in graph.output],
                then_branch=with_past,
                else_branch=without,
            )
        )
        flag = helper.make_tensor_value_info("use_cache_branch", TensorProto.BOOL, [1])
        graph.input.append(flag)
        return model


class GroupQuery(Decoder):
    """As ONNX Runtime's model builder writes it."""

    def model(self):
        model = super().model()
        for declared in model.graph.input:
            if declared.name.startswith("past"):
                declared.type.tensor_type.shape.dim[3].dim_param = "kv_cache_dim"
        model.graph.value_info.extend(
            helper.make_tensor_value_info(
                node.output[0], TensorProto.FLOAT, ("batch", "sequence", WIDTH)
            )
            for node in self.nodes
            if node.op_type == "GroupQueryAttention"
        )
        return model

    def prepare(self):
        self.inputs["attention_mask"] = (I, ("batch", "total"))
        last = self.op("Sub", self.op("ReduceSum", "attention_mask", [1]), [1])
        self.lengths = [
            self.op("Cast", count, to=TensorProto.INT32)
            for count in (last, self.length("attention_mask"))
        ]

    def norm(self, x):
        return self.op("SimplifiedLayerNormalization", x, GAIN, epsilon=1e-5)

    def attend(self, *tensors):
        return self.contrib(
            "GroupQueryAttention",
            *tensors,
            *self.lengths,
            COS,
            SIN,
            outputs=3,
            num_heads=HEADS,
            kv_num_heads=GROUPS,
            do_rotary=1,
        )


class MultiHead(Decoder):
    cached_heads = HEADS

    def prepare(self):
        self.inputs["position_ids"] = (I, ("batch", "sequence"))

    def attend(self, q, k, v, *pasts):
        q, k = (
            self.contrib("RotaryEmbedding", x, "position_ids", COS, SIN) for x in (q, k)
        )
        k, v = (self.join(self.repeat(self.split(x))) for x in (k, v))
        options = {"outputs": 3, "num_heads": HEADS, "unidirectional": 1}
        return self.contrib(
            "MultiHeadAttention", q, k, v, "", "", "", *pasts, **options
        )


class Standard(Decoder):
    """ONNX's own Attention, with a past."""

    def __init__(self):
        super().__init__(opset=24)

    def norm(self, x):
        return self.op("RMSNormalization", x, GAIN)

    def rotate(self, x):
        return self.op("RotaryEmbedding", x, COS, SIN, "position_ids")

    def attend(self, q, k, v, *pasts):
        q, k, v = self.rotate(self.split(q)), self.rotate(self.split(k)), self.split(v)
        mixed, *presents = self.op("Attention", q, k, v, self.mask, *pasts, outputs=3)
        return self.join(mixed), *presents


class Scattered(Standard):
    """The same, with a cache of fixed size into which TensorScatter writes."""

    past_length = POSITIONS

    def prepare(self):
        self.inputs["position_ids"] = (I, ("batch", "sequence"))
        self.inputs |= {"write_indices": (I, ("batch",)), "filled": (I, ("batch",))}

    def attend(self, q, k, v, *caches):
        q, k, v = self.rotate(self.split(q)), self.rotate(self.split(k)), self.split(v)
        caches = [
            self.op("TensorScatter", cache, rows, "write_indices")
            for cache, rows in zip(caches, (k, v), strict=True)
        ]
        mixed = self.op("Attention", q, *caches, "", "", "", "filled", is_causal=1)
        return self.join(mixed), *caches


class Endless(Decoder):
    """It has no table of positions to limit its context."""

    def rotate(self, x):
        return x


FORMS = [Decoder, Merged, GroupQuery, MultiHead, Standard, Scattered]
