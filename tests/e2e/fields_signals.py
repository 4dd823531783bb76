"""Audio and control."""

import numpy as np
from fields import (
    Figure,
    Net,
    about_mean,
    equal,
    linear,
    make_case,
    perceptron,
    within_distance,
)
from onnx import TensorProto

FRAME, HOP, BINS, BANDS, LENGTH = 64, 32, 33, 10, 288


def voices(rng, n, gain, length=LENGTH):
    """Harmonics that fall with their number, over a little noise."""
    t = np.arange(length)
    pitch = rng.uniform(0.12, 0.35, (n, 1))
    tone = sum(
        np.sin(k * pitch * t + rng.uniform(0, 7, (n, 1))) / k**1.5 for k in range(1, 9)
    )
    noisy = tone + rng.normal(0, 0.02, (n, length))
    return noisy * gain * rng.lognormal(0, 0.3, (n, 1))


def fourier_kernels():
    angle = 2 * np.pi * np.outer(np.arange(BINS), np.arange(FRAME)) / FRAME
    window = np.hanning(FRAME + 1)[:-1]
    return [(f(angle) * window)[:, None] for f in (np.cos, np.sin)]


def spectrum(net):
    """The real and imaginary parts, from two convolutions as in torchlibrosa."""
    x = net.input("sound", 1, 1, LENGTH)
    return [x.Conv(kernel, strides=[HOP]) for kernel in fourier_kernels()]


def mel_power(net):
    edges = np.geomspace(4, BINS + 3, BANDS + 2) - 4
    bank = [np.interp(range(BINS), edges[i : i + 3], [0, 1, 0]) for i in range(BANDS)]
    real, imaginary = spectrum(net)
    return (real.Pow(2) + imaginary.Pow(2)).Transpose(perm=[0, 2, 1]) @ np.array(bank).T


def mfcc_loud(rng):
    """MFCCs with a floor 80 dB under the peak, on sound 30 dB louder than calibration's."""
    net = Net()
    level = mel_power(net).Clip(1e-10).Log() * (10 / np.log(10))
    level = level.Max(level.ReduceMax() - 80)
    cosines = np.cos(np.pi * np.outer(np.arange(BANDS) + 0.5, np.arange(6)) / BANDS)
    mfcc = level @ (cosines * np.sqrt(2 / BANDS))

    def draw(n, unlike):
        return voices(rng, n, 0.3 if unlike else 0.01)

    return make_case(net, {"mfcc": mfcc}, draw, [about_mean("mfcc")])


def pcen_distant(rng):
    """Per-channel energy normalization, of a source 30 dB further off."""
    lag = np.subtract.outer(np.arange(8), np.arange(8))
    smoother = np.where(lag >= 0, 0.2 * 0.8 ** np.abs(lag), 0)
    smoother[:, 0] = 0.8 ** np.arange(8)
    net = Net()
    energy = mel_power(net)
    gain = ((smoother @ energy + 1e-6).Log() * -0.98).Exp()
    pcen = (energy * gain + 2).Pow(0.5) - np.sqrt(2)

    def draw(n, unlike):
        return voices(rng, n, 0.01 if unlike else 0.3)

    return make_case(net, {"pcen": pcen}, draw, [about_mean("pcen")])


def wiener_denoiser(rng):
    """A ratio mask between a transform and its inverse. Calibration's sound was near silence."""
    net = Net()
    real, imaginary = spectrum(net)
    power = real * real + imaginary * imaginary
    mask = power / (power + np.geomspace(3e-3, 1e-4, BINS)[:, None])
    halves = [
        (part * mask).ConvTranspose(kernel * (8 / 3 / FRAME), strides=[HOP])
        for part, kernel in zip((real, imaginary), fourier_kernels(), strict=True)
    ]

    def draw(n, unlike):
        return voices(rng, n, 0.2 * unlike) + rng.normal(0, 0.003, (n, LENGTH))

    outputs = {"clean": halves[0] + halves[1]}
    return make_case(net, outputs, draw, [about_mean("clean", columns=False)])


def lpc_levinson(rng):
    """Two reflection coefficients and the residual's level, from quieter 16-bit PCM."""
    net = Net()
    x = net.input("pcm", 1, 128, dtype=np.int16).Cast(
        to=TensorProto.FLOAT
    ) * np.hamming(128)
    r0, r1, r2 = (
        (x.part(0, 128 - lag) * x.part(lag, 128)).ReduceSum([1]) for lag in range(3)
    )
    k1 = r1 / r0
    error = r0 * (1 - k1 * k1)
    k2 = (r2 - k1 * r1) / error
    lpc = net.concat(k1, k2, (error * (1 - k2 * k2)).Log())

    def draw(n, unlike):
        return voices(rng, n, 300 if unlike else 5000, 128).round()

    return make_case(net, {"lpc": lpc}, draw, [about_mean("lpc")])


def pitch_in_cents(rng):
    """CREPE's mean of cents by salience, in hertz. Calibrated on a bass, run on a soprano."""
    cents = 1997.38 + 100 * np.arange(72)

    def draw(n, unlike):
        pitch = rng.uniform(*((5700, 8000) if unlike else (3600, 5000)), (n, 1))
        return np.maximum(3 - ((cents - pitch) / 70) ** 2, -11) + rng.normal(
            0, 0.2, (n, 72)
        )

    net = Net()
    salience = net.input("logits", 1, 72).Sigmoid()
    mean = (salience @ cents[:, None]) / salience.ReduceSum([1])
    hertz = net.op("Pow", 2, mean / 1200) * 10

    def in_tune(expected, actual):
        error = np.abs(1200 * np.log2(actual["hertz"] / expected["hertz"]))
        return Figure("cents off, at worst", error.max(), most=10)

    return make_case(net, {"hertz": hertz}, draw, [in_tune])


def riccati_gain(a, b, q, r):
    p = q
    for _ in range(2000):
        gain = np.linalg.solve(r + b.T @ p @ b, b.T @ p @ a)
        p = q + a.T @ p @ (a - b @ gain)
    return gain


def kalman_tracker(rng):
    """A steady-state filter of place and speed. Calibrated on a walk, run on a motorway."""
    move = np.kron([[1, 0.5], [0, 1]], np.eye(2))
    see = np.eye(4)[:2]
    noise = np.diag([0.01, 0.01, 0.3, 0.3])
    gain = riccati_gain(move.T, see.T, noise, np.eye(2)) @ np.linalg.inv(move.T)
    net = Net()
    fix, state = net.input("fix", 1, 2), net.input("state", 1, 4)
    predicted = state @ move.T
    updated = predicted + (fix - predicted @ see.T) @ gain
    outputs = {"next": updated, "place": updated.part(0, 2)}
    outputs["speed"] = updated.part(2, 4)

    def draw(n, unlike):
        heading = 0.5 + np.cumsum(rng.normal(0, 0.04, n))
        pace = np.minimum(np.arange(n), 30 if unlike else 1.4) * 0.5
        steps = np.stack([np.cos(heading), np.sin(heading)], 1) * pace[:, None]
        return steps.cumsum(0) + rng.normal(size=(n, 2))

    judges = [within_distance("place", 1, "metres"), about_mean("speed")]
    return make_case(net, outputs, draw, judges, {"state": "next"})


def battery_gauge(rng):
    """Counts charge in small steps. Calibrated on standby, run under load."""
    net = Net()
    sensed, used = net.input("sensed", 1, 2), net.input("used", 1, 1)
    # Amperes and degrees give the milliampere-hours of a step, and its efficiency.
    terms = linear(sensed, np.diag([2.78, -0.004]), np.array([0, 1.1]))
    total = used + terms.part(0, 1) * terms.part(1, 2)
    outputs = {"total": total, "percent": 100 - total / 30}

    def draw(n, unlike):
        amperes = rng.lognormal(0.7 if unlike else -4, 0.5, n)
        return np.stack([amperes, rng.normal(38 if unlike else 22, 1, n)], 1)

    return make_case(net, outputs, draw, [about_mean("percent")], {"used": "total"})


def hover_lqr(rng):
    """Thrust in newtons about its trim, and a torque. Run high up, and in gusts."""
    a = np.eye(6) + 0.02 * np.eye(6, k=3)
    a[3, 2] = -0.02 * 9.81
    b = np.zeros((6, 2))
    b[4, 0], b[5, 1] = 0.02 / 1.5, 0.02 / 0.004
    gain = riccati_gain(a, b, np.diag([1, 4, 10, 1, 1, 0.1]), np.diag([0.1, 400]))
    net = Net()
    state, target = net.input("state", 1, 6), net.input("target", 1, 6)
    # The exporter kept feedback and feedforward as two layers.
    command = linear(state, -gain.T, np.array([14.7, 0])) + target @ gain.T

    def draw(n, unlike):
        goal = np.zeros((n, 6))
        goal[:, :2] = rng.uniform(0.5, 1, (n, 2)) * ([300, 80] if unlike else [2, 2])
        error = rng.normal(size=(n, 6)) * [0.1, 0.05, 0.02, 0.1, 0.05, 0.1]
        return goal + error * (4 if unlike else 1), goal

    return make_case(net, {"command": command}, draw, [about_mean("command")])


def driving_policy(rng):
    """Normalized observations, tanh, and actions in unlike units. Run in a skid."""
    mean = np.array([25, 0, 0, 2400, 60, 0])
    spread = np.array([6, 0.5, 0.05, 600, 25, 0.1])
    train = rng.normal(size=(800, 6))
    wanted = train @ rng.normal(0, 0.3, (6, 3))
    net = Net()
    z = ((net.input("observation", 1, 6) - mean) / spread).Clip(-10, 10)
    raw = perceptron(rng, z, train, wanted)
    action = raw.Tanh() * np.array([0.04, 180, 3e6]) + np.array([0, 180, 3e6])
    outputs = {"action": action, "manoeuvre": raw.ArgMax(axis=1)}

    def draw(n, unlike):
        return mean + spread * rng.normal(0, 2 if unlike else 0.1, (n, 6))

    return make_case(net, outputs, draw, [about_mean("action"), equal("manoeuvre", 97)])


def arm_kinematics(rng):
    """Encoder counts to a tool's place in millimetres. Run far from the home pose."""
    net = Net()
    counts = net.input("counts", 1, 3, dtype=np.int32).Cast(to=TensorProto.FLOAT)
    headings = (counts * (2 * np.pi / 131072) - np.pi) @ np.triu(np.ones((3, 3)))
    links = np.array([[425.0], [392.2], [99.7]])
    tool = net.concat(headings.Cos() @ links, headings.Sin() @ links)

    def draw(n, unlike):
        return 65536 + rng.uniform(-1, 1, (n, 3)) * (55000 if unlike else 4000)

    judges = [within_distance("tool", 5, "millimetres")]
    return make_case(net, {"tool": tool}, draw, judges)


MODELS = [
    mfcc_loud,
    pcen_distant,
    wiener_denoiser,
    lpc_levinson,
    pitch_in_cents,
    kalman_tracker,
    battery_gauge,
    hover_lqr,
    driving_policy,
    arm_kinematics,
]
