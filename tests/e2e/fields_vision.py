"""Detection, pose and depth: the last layers of each, and their decoding."""

import numpy as np
from fields import (
    Figure,
    Net,
    about_mean,
    equal,
    make_case,
    perceptron,
    pointwise,
    ridge,
    within_distance,
    within_percent,
)
from onnx import TensorProto


def head(rng, net, draw_raw, channels=16):
    """A 1x1 layer that recovers raw predictions, (N, H, W, C), from features mixed of them.

    Returns its result, and a function that draws the features.
    """
    raw = np.concatenate([draw_raw(8, False), draw_raw(8, True)])
    rows = raw.reshape(-1, raw.shape[-1])
    mixing = np.linalg.qr(rng.normal(size=(channels, rows.shape[1])))[0].T

    def mix(values):
        clean = (values - rows.mean(0)) / rows.std(0) @ mixing
        return clean + rng.normal(0, 0.02, clean.shape)

    x = net.input("features", 1, channels, *raw.shape[1:3])
    return (
        pointwise(x, *ridge(mix(rows), rows)),
        lambda n, unlike: mix(draw_raw(n, unlike)).transpose(0, 3, 1, 2),
    )


def overlap(name, boxes):
    """`boxes` takes an output to centres and sizes on its last axis."""

    def judge(expected, actual):
        a, b = boxes(expected[name]), boxes(actual[name])
        low = np.maximum(a[..., :2] - a[..., 2:] / 2, b[..., :2] - b[..., 2:] / 2)
        high = np.minimum(a[..., :2] + a[..., 2:] / 2, b[..., :2] + b[..., 2:] / 2)
        shared = np.maximum(high - low, 0).prod(-1)
        iou = shared / (a[..., 2:].prod(-1) + b[..., 2:].prod(-1) - shared)
        return Figure(
            "percent of boxes under 0.75 IoU", 100 * np.mean(~(iou >= 0.75)), most=1
        )

    return judge


def grid(height, width):
    """The x and y of each cell, shaped (2, height, width)."""
    return np.stack(np.meshgrid(np.arange(width), np.arange(height))).astype(float)


def yolo_anchors(rng):
    """YOLOv5's pixels and scores in one output. Calibrated on empty scenes."""

    def draw_raw(n, unlike):
        objectness = rng.normal(-1 if unlike else -7, 2 if unlike else 1, (n, 2, 80, 1))
        boxes = rng.normal(0, 0.6, (n, 2, 80, 4))
        return np.concatenate([boxes, objectness, rng.normal(0, 2, (n, 2, 80, 2))], 3)

    net = Net()
    raw, draw = head(rng, net, draw_raw, 8)
    y = raw.Transpose(perm=[0, 2, 3, 1]).Sigmoid()
    centre = (y.part(0, 2) * 2 + (grid(2, 80).transpose(1, 2, 0) - 0.5)) * 8
    size = (y.part(2, 4) * 2).Pow(2) * np.array([10, 13])
    found = net.concat(centre, size, y.part(4, 7)).Reshape([1, -1, 7])
    judges = [
        overlap("found", lambda rows: rows[..., :4]),
        equal("found", 99, lambda rows: rows[..., 4] * rows[..., 5:].max(-1) > 0.25),
    ]
    return make_case(net, {"found": found}, draw, judges)


def yolo_distributions(rng):
    """YOLOv8's DFL, whose sizes are differences of corners. Run on smaller objects."""

    def draw_raw(n, unlike):
        sides = rng.uniform(*((0.4, 1.5) if unlike else (2, 6)), (n, 1, 80, 4, 1))
        logits = np.maximum(7 - 2 * (np.arange(8) - sides) ** 2, -2)
        scores = rng.normal(-2, 2, (n, 1, 80, 1))
        return np.concatenate([logits.reshape(n, 1, 80, 32), scores], 3)

    net = Net()
    raw, draw = head(rng, net, draw_raw, 36)
    bins = raw.part(0, 32, 1).Reshape([1, 4, 8, 80]).Transpose(perm=[0, 2, 1, 3])
    sides = bins.Softmax(axis=1).Conv(np.arange(8).reshape(1, 8, 1, 1))
    sides = sides.Reshape([1, 4, 80])
    anchors = grid(1, 80).reshape(1, 2, 80) + 0.5
    low, high = anchors - sides.part(0, 2, 1), anchors + sides.part(2, 4, 1)
    boxes = net.concat((low + high) / 2, high - low, axis=1) * np.full((1, 80), 8)
    scores = raw.part(32, 33, 1).Reshape([1, 1, 80]).Sigmoid()
    judges = [
        overlap("found", lambda found: found.swapaxes(-1, -2)[..., :4]),
        equal("found", 99, lambda found: found[..., 4, :] > 0.25),
    ]
    return make_case(net, {"found": net.concat(boxes, scores, axis=1)}, draw, judges)


def face_landmarks(rng):
    """RetinaFace's boxes and a landmark, from one table of priors. Run on nearer faces."""

    def draw_raw(n, unlike):
        centre = [0, 0, 6, 6, 0, 0] if unlike else [0] * 6
        return rng.normal(centre, 3 if unlike else 1, (n, 2, 60, 6))

    centres = (grid(2, 60).reshape(2, -1).T + 0.5) / 60
    net = Net()
    raw, draw = head(rng, net, draw_raw, 8)
    priors = net.constant(np.hstack([centres, np.full((120, 2), 16 / 960)]))
    place, size = priors.part(0, 2), priors.part(2, 4)
    offsets = raw.Transpose(perm=[0, 2, 3, 1]).Reshape([1, 120, 6])
    extent = size * (offsets.part(2, 4) * 0.2).Exp()
    corner = place + offsets.part(0, 2) * 0.1 * size - extent / 2
    outputs = {
        "boxes": net.concat(corner, corner + extent) * 960,
        "nose": (place + offsets.part(4, 6) * 0.1 * size) * 960,
    }

    def centred(corners):
        low, high = corners[..., :2], corners[..., 2:]
        return np.concatenate([(low + high) / 2, high - low], -1)

    judges = [overlap("boxes", centred), within_distance("nose", 1, "pixels")]
    return make_case(net, outputs, draw, judges)


def peaks(rng, n, side, joints, low, high):
    """Gaussian heat maps, (N, side, side, joints), and each cell's offset to the peak."""
    points = rng.uniform(low, high, (n, 1, 1, joints, 2))
    offsets = points - grid(side, side).transpose(1, 2, 0)[:, :, None]
    return np.exp(-(offsets**2).sum(-1) / 3), offsets


def soft_argmax_pose(rng):
    """Integral regression in a 256-pixel crop. Run on faint joints near the edges."""

    def draw_raw(n, unlike):
        maps, _ = peaks(rng, n, 16, 3, *((0, 15) if unlike else (5, 10)))
        return maps * (7 if unlike else 14)

    net = Net()
    raw, draw = head(rng, net, draw_raw, 4)
    weights = raw.Reshape([1, 3, 256]).Softmax(axis=2).Reshape([1, 3, 16, 16])
    x = (weights.ReduceSum([2], keepdims=0) * np.arange(16)).ReduceSum([2])
    y = (weights.ReduceSum([3], keepdims=0) * np.arange(16)).ReduceSum([2])
    judges = [within_distance("joints", 2, "pixels")]
    return make_case(net, {"joints": net.concat(x, y) * 16}, draw, judges)


def argmax_offset_pose(rng):
    """MoveNet's peak cell, split by Floor in floats, plus the offset that is stored there."""

    def draw_raw(n, unlike):
        maps, offsets = peaks(rng, n, 20, 1, *((1, 19) if unlike else (3, 9)))
        return np.concatenate([8 * maps - 5, offsets[..., 0, :].clip(-2, 2)], 3)

    net = Net()
    raw, draw = head(rng, net, draw_raw, 4)
    maps = raw.Reshape([1, 3, 400])
    peak = maps.part(0, 1, 1).Sigmoid().ArgMax(axis=2, keepdims=0)
    cell = peak.Cast(to=TensorProto.FLOAT)
    row = (cell / 20).Floor()
    offset = maps.part(1, 3, 1).Gather(peak.Reshape([1]), axis=2).Reshape([1, 2])
    joint = (net.concat(cell - row * 20, row) + offset) * 12
    judges = [within_distance("joint", 2, "pixels")]
    return make_case(net, {"joint": joint}, draw, judges)


def monocular_depth(rng):
    """Monodepth's 1 / disparity. Calibrated indoors, run on a road."""

    def draw_raw(n, unlike):
        metres = rng.uniform(*((4, 80) if unlike else (0.5, 4)), (n, 6, 6, 1))
        share = (1 / metres - 0.01) / 9.99
        return np.log(share / (1 - share))

    net = Net()
    raw, draw = head(rng, net, draw_raw, 8)
    disparity = raw.Sigmoid().Resize(np.zeros(0), np.array([1, 1, 2, 2]), mode="linear")
    depth = (disparity * 9.99 + 0.01).Reciprocal()
    return make_case(net, {"metres": depth}, draw, [within_percent("metres")])


def road_homography(rng):
    """Takes pixels to metres on the road. Calibrated near the car, run far ahead."""
    project = np.array([[1150, 962, 0], [0, 543, 1725], [0, 1, 0]])

    def draw(n, unlike):
        ahead = rng.uniform(*((20, 60) if unlike else (4, 12)), (n, 4))
        road = np.stack([rng.uniform(-3, 3, (n, 4)), ahead, np.ones((n, 4))], 2)
        return (road @ project.T)[..., :2] / ahead[..., None]

    back = np.linalg.inv(project).T
    net = Net()
    ray = net.input("pixels", 1, 4, 2) @ back[:2] + back[2]
    road = ray.part(0, 2) / ray.part(2, 3)
    return make_case(net, {"road": road}, draw, [about_mean("road")])


def camera_pose(rng):
    """PoseNet's place on a map in metres, and unit quaternion. Run in another street."""

    def draw(n, unlike):
        return rng.normal(0.8 if unlike else -0.5, 0.5, (n, 12))

    train = rng.normal(size=(600, 12))
    turn = train[:, 3:7] * 0.4 + [1, 0, 0, 0]
    net = Net()
    raw = perceptron(
        rng,
        net.input("features", 1, 12),
        train,
        np.hstack([train[:, :3] * [40, 25, 0.5] + [5200, -1800, 31], turn]),
    )
    q = raw.part(3, 7)
    pose = net.concat(raw.part(0, 3), q / q.ReduceL2(axes=[1]).Clip(1e-12))
    return make_case(net, {"pose": pose}, draw, [about_mean("pose")])


MODELS = [
    yolo_anchors,
    yolo_distributions,
    face_landmarks,
    soft_argmax_pose,
    argmax_offset_pose,
    monocular_depth,
    road_homography,
    camera_pose,
]
