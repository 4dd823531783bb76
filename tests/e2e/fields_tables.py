"""Regression, forecasting and anomaly scores."""

import numpy as np
from fields import (
    Net,
    about_mean,
    equal,
    linear,
    make_case,
    perceptron,
    ridge,
    within_percent,
)
from onnx import TensorProto


def insurance_glm(rng):
    """Log-link claim rate and cost. Calibrated in the country, run on young city drivers."""

    def draw(n, unlike):
        age = rng.uniform(18, 26, n) if unlike else rng.uniform(35, 70, n)
        malus = rng.uniform(90, 200, n) if unlike else rng.uniform(50, 70, n)
        density = rng.lognormal(9 if unlike else 4, 0.7, n)
        value = rng.lognormal(9.8, 0.5, n)
        return np.stack([age, malus, value, density], 1), rng.uniform(0.05, 1, n)

    net = Net()
    x, years = net.input("policy", 1, 4), net.input("exposure", 1, 1)
    features = net.concat(x.part(0, 3), x.part(3, 4).Log())
    weights = np.array([[-0.011, 0.002], [0.023, 0.001], [4e-6, 1.7e-5], [0.07, 0.03]])
    means = linear(features, weights, np.array([-3.9, 6.8])).Exp()
    premium = means.part(0, 1) * means.part(1, 2) * years
    return make_case(net, {"premium": premium}, draw, [within_percent("premium")])


def sensor_polynomial(rng):
    """A cubic in a barometer's raw counts and kelvins. Calibrated indoors, run in frost."""

    def draw(n, unlike):
        kelvin = rng.uniform(255, 275, n) if unlike else rng.uniform(291, 299, n)
        return np.stack([rng.uniform(29000, 33000, n).round(), kelvin], 1)

    powers = [(i, j) for i in range(4) for j in range(4) if 0 < i + j < 4]
    train = rng.uniform([20000, 240], [45000, 350], (500, 2))
    c, t = train[:, :1] / 32768, (train[:, 1:] - 295) / 50
    hpa = 1040 * c * (1 - 0.04 * t + 0.01 * t * t) - 25 * c * c + 9 * t
    terms = np.stack([np.prod(train**p, 1) for p in powers], 1)
    net = Net()
    x = net.input("raw", 1, 2)
    columns = [x.Gather([0] * i + [1] * j, axis=1) for i, j in powers]
    features = net.concat(*(column.ReduceProd(axes=[1]) for column in columns))
    y = linear(features, *ridge(terms, hpa, 1e-7))
    return make_case(net, {"hpa": y}, draw, [about_mean("hpa")])


def map_kernel_ridge(rng):
    """Prices by latitude and longitude, with distances as |x|² - 2xs + |s|²."""
    low, high = np.array([33.0, -123.0]), np.array([41.0, -115.0])
    support = rng.uniform(low, high, (48, 2))
    price = 2 + np.sin(support[:, :1]) + np.cos(0.8 * support[:, 1:])
    kernel = np.exp(-0.3 * ((support[:, None] - support) ** 2).sum(2))
    dual = np.linalg.solve(kernel + 0.05 * np.eye(48), price - 2)

    def draw(n, unlike):
        return rng.uniform(low, high if unlike else low + 3, (n, 2))

    net = Net()
    x = net.input("place", 1, 2)
    squares = x.ReduceSumSquare(axes=[1]) + x.Gemm(support, alpha=-2.0, transB=1)
    y = ((squares + (support**2).sum(1)) * -0.3).Exp() @ dual + 2
    return make_case(net, {"price": y}, draw, [about_mean("price")])


def credit_buckets(rng):
    """A bucketized income picks a row of limit, rate and risk, which a score adjusts."""
    edges = np.round(np.geomspace(12000, 400000, 63), -2)
    rank = np.linspace(0, 1, 64)
    table = np.stack(
        [1500 * 40**rank, 0.24 - 0.15 * rank, 0.05 * 0.01**rank, 12 + 60 * rank], 1
    )

    def draw(n, unlike):
        income = rng.lognormal(11.9 if unlike else 10.4, 0.4, n).round()
        return income, rng.normal(760 if unlike else 640, 30, n).round()

    net = Net()
    income, score = net.input("income", 1, 1), net.input("score", 1, 1)
    above = income.GreaterOrEqual(edges).Cast(to=TensorProto.FLOAT)
    bucket = above.ReduceSum([1], keepdims=0).Cast(to=TensorProto.INT64)
    adjustment = ((score - 680) / 100) * np.array([0.2, -0.1, -0.4, 0.05]) + 1
    offer = net.op("Gather", table, bucket) * adjustment
    judges = [equal("bucket"), within_percent("offer")]
    return make_case(net, {"bucket": bucket, "offer": offer}, draw, judges)


def altman_ratios(rng):
    """A score from ratios of summed accounts. Calibrated on large firms, run on small."""

    def draw(n, unlike):
        size = rng.lognormal(12 if unlike else 19, 1, (n, 1))
        shares = [0.4, 0.6, 0.3, 0.25, 0.15, 1.1, 1.02, 0.6]
        return size * shares * rng.lognormal(0, 0.25, (n, 8))

    # Current and fixed assets, short and long debt, reserves, sales, costs, equity.
    unit = np.eye(8)
    above = [unit[0] - unit[2], unit[4], unit[5] - unit[6], unit[7], unit[5]]
    assets, debt = unit[0] + unit[1], unit[2] + unit[3]
    below = [assets, assets, assets, debt, assets]
    net = Net()
    x = net.input("accounts", 1, 8)
    ratios = (x @ np.stack(above, 1)) / (x @ np.stack(below, 1))
    z = ratios @ np.array([[1.2], [1.4], [3.3], [0.6], [1.0]])
    zone = equal("z", 97, lambda values: np.digitize(values, [1.81, 2.99]))
    return make_case(net, {"z": z}, draw, [about_mean("z"), zone])


def stock_order(rng):
    """Cartons to order, from whole sales and stock. Run in the peak season."""

    def draw(n, unlike):
        rate = rng.uniform(1, 3, (n, 1)) * (400 if unlike else 20)
        return rng.poisson(rate, (n, 14)), rng.poisson(2 * rate)

    recency = 0.85 ** np.arange(13, -1, -1)[:, None]
    net = Net()
    sales = net.input("sales", 1, 14, dtype=np.int64).Cast(to=TensorProto.FLOAT)
    stock = net.input("stock", 1, 1, dtype=np.int64).Cast(to=TensorProto.FLOAT)
    demand = (sales @ (7 * recency / recency.sum())).Round()
    cartons = ((demand - stock).Relu() / 12).Ceil().Cast(to=TensorProto.INT64)
    return make_case(net, {"cartons": cartons}, draw, [equal("cartons", 99)])


def seasonal(rng, n, length, level, swing):
    """Windows of a series with a period of 12, a drift and noise."""
    t = np.arange(length) + rng.uniform(0, 12, (n, 1))
    wave = np.sin(np.pi * t / 6) + 0.4 * np.sin(np.pi * t / 3 + 1)
    drift = rng.normal(0, 0.02, (n, 1)) * t + rng.normal(0, 0.5, (n, 1))
    return level + swing * (wave + drift + rng.normal(0, 0.1, (n, length)))


def dlinear_co2(rng):
    """DLinear on parts per million, with no scaler, twenty years after calibration."""
    series = seasonal(rng, 800, 42, rng.uniform(330, 440, (800, 1)), 3)
    past, future = series[:, :36], series[:, 36:]
    padded = np.pad(past, ((0, 0), (6, 6)), "edge")
    smooth = np.lib.stride_tricks.sliding_window_view(padded, 13, 1).mean(2)
    weights, bias = ridge(np.hstack([past - smooth, smooth]), future)
    net = Net()
    x = net.input("ppm", 1, 1, 36)
    trend = x.Pad([0, 0, 6, 0, 0, 6], mode="edge").AveragePool(kernel_shape=[13])
    y = (x - trend) @ weights[:36] + (trend @ weights[36:] + bias)

    def draw(n, unlike):
        return seasonal(rng, n, 36, 420 if unlike else 372, 3)

    return make_case(net, {"forecast": y}, draw, [about_mean("forecast")])


def nbeats_sales(rng):
    """N-BEATS's trend and seasonal blocks on raw sales, for a shop 30 times as large."""
    t = np.arange(30)
    trend = np.stack([(t / 24) ** k for k in range(2)])
    waves = np.stack([f(np.pi * k * t / 6) for k in (1, 2) for f in (np.sin, np.cos)])
    net = Net()
    rest, forecasts = net.input("sales", 1, 24), []
    for basis in (trend, waves):
        project = np.linalg.pinv(basis[:, :24])
        signs = np.vstack([np.eye(len(basis)), -np.eye(len(basis))])
        theta = (rest @ (project @ signs.T)).Relu() @ signs
        forecasts.append(theta @ basis[:, 24:])
        if basis is trend:
            rest = rest - theta @ basis[:, :24]

    def draw(n, unlike):
        return seasonal(rng, n, 24, 100, 15) * (30 if unlike else 1)

    y = forecasts[0] + forecasts[1]
    return make_case(net, {"forecast": y}, draw, [about_mean("forecast")])


def tide_time2vec(rng):
    """A tide table as Time2Vec. Calibrated on the first month, run in the third year."""
    speeds = 2 * np.pi / np.array([[12.4206, 12.0, 12.6583, 23.9345, 25.8193, 6.2103]])
    heights = np.array([[1.4], [0.45], [0.3], [0.2], [0.15], [0.08], [4e-7]])
    net = Net()
    hour = net.input("hour", 1, 1, dtype=np.int64).Cast(to=TensorProto.FLOAT)
    waves = linear(hour, speeds, rng.uniform(0, 6, 6)).Sin()
    y = linear(net.concat(waves, hour), heights, np.array([3.1]))

    def draw(n, unlike):
        return rng.integers(17520, 26280, n) if unlike else rng.integers(0, 720, n)

    return make_case(net, {"metres": y}, draw, [about_mean("metres")])


def holiday_load(rng):
    """Grid load. Calibration saw a summer with no holiday, no snow and no heating."""

    def draw(n, unlike):
        celsius = rng.normal(-2 if unlike else 23, 3, n)
        holiday = (rng.random(n) < 0.3) * unlike
        snow = rng.exponential(8, n) * unlike
        hour = rng.uniform(0, 2 * np.pi, n)
        heating = np.maximum(12 - celsius, 0)
        return np.stack(
            [celsius, heating, holiday, snow, np.sin(hour), np.cos(hour)], 1
        )

    train = np.vstack([draw(400, False), draw(400, True)])
    load = 41000 + train @ np.array([[90], [750], [-6000], [60], [-3500], [-2500]])
    mean, spread = train.mean(0), train.std(0)
    net = Net()
    z = (net.input("weather", 1, 6) - mean) / spread
    y = perceptron(rng, z, (train - mean) / spread, load)
    return make_case(net, {"megawatts": y}, draw, [about_mean("megawatts")])


def pump_readings(rng, n, faulty=False):
    """Six sensors in their own units, which follow two causes unless one has a fault."""
    causes = np.array([[1, 0.9, 0.8, 0.3, 0.7, 0.1], [0, 0.3, -0.5, 0.9, 0.6, 1]])
    z = rng.normal(size=(n, 2)) @ causes + rng.normal(0, 0.08, (n, 6))
    if faulty:
        z[np.arange(n), rng.integers(0, 6, n)] += rng.lognormal(-0.7, 1.2, n)
    return [2950, 4.1e5, 0.012, 338, 21, 0.4] + z * [25, 9e3, 6e-4, 2.5, 0.8, 0.05]


def pump_mahalanobis(rng):
    """A squared distance through the precision matrix. Calibration saw no fault."""
    train = pump_readings(rng, 1000)
    net = Net()
    centred = net.input("sensors", 1, 6) - train.mean(0)
    score = ((centred @ np.linalg.inv(np.cov(train.T))) * centred).ReduceSum([1])
    alarm = equal("score", 98, lambda values: values > 22.5)
    return make_case(
        net,
        {"score": score},
        lambda n, unlike: pump_readings(rng, n, unlike),
        [about_mean("score"), alarm],
    )


def pump_mixture(rng):
    """A Gaussian mixture's log-likelihood, as scikit-learn has it: xL - μL."""
    regimes = np.array([[1] * 6, [0.8, 0.7, 0.8, 0.98, 0.6, 0.9]])
    net = Net()
    x, terms = net.input("sensors", 1, 6), []
    for regime in regimes:
        train = pump_readings(rng, 600) * regime
        root = np.linalg.inv(np.linalg.cholesky(np.cov(train.T))).T
        squares = x.Gemm(root, -train.mean(0) @ root).ReduceSumSquare(axes=[1])
        terms.append(squares * -0.5 + np.log(np.diag(root)).sum())
    score = (net.concat(*terms) - 6.2).ReduceLogSumExp(axes=[1])

    def draw(n, unlike):
        return pump_readings(rng, n, unlike) * regimes[rng.integers(0, 1 + unlike, n)]

    return make_case(net, {"likelihood": score}, draw, [about_mean("likelihood")])


def pca_with_dropouts(rng):
    """Residuals from two components. The logger wrote -9999 in 4 calibration rows."""
    train = pump_readings(rng, 1000)
    mean, spread = train.mean(0), train.std(0)
    components = np.linalg.svd((train - mean) / spread, full_matrices=False)[2][:2]
    net = Net()
    z = (net.input("sensors", 1, 6) - mean) / spread
    residual = z - (z @ components.T) @ components
    outputs = {"residual": residual, "score": residual.ReduceL2(axes=[1])}

    def draw(n, unlike):
        rows = pump_readings(rng, n, unlike)
        if not unlike:
            rows[[7, 8, 60, 99], [3, 3, 2, 5]] = -9999
        return rows

    alarm = equal("score", 98, lambda values: values > 0.35)
    return make_case(net, outputs, draw, [about_mean("residual"), alarm])


def bearing_kurtosis(rng):
    """Vibration's RMS, kurtosis and crest factor. Calibrated on a sound bearing."""

    def draw(n, unlike):
        g = 9.81 + rng.normal(0, 0.05, (n, 128))
        if unlike:
            g[:, 5::37] += rng.lognormal(0, 1, (n, 1)) * rng.normal(size=(n, 4))
        return g

    net = Net()
    band = net.input("acceleration", 1, 1, 128).Conv(
        np.array([[[-0.11, -0.23, 0.68, -0.23, -0.11]]])
    )
    power = band.Pow(2).ReduceMean(axes=[2])
    kurtosis = band.Pow(4).ReduceMean(axes=[2]) / power.Pow(2)
    crest = band.Abs().ReduceMax(axes=[2]) / power.Sqrt()
    y = net.concat(power.Sqrt(), kurtosis, crest)
    return make_case(net, {"health": y}, draw, [about_mean("health")])


MODELS = [
    insurance_glm,
    sensor_polynomial,
    map_kernel_ridge,
    credit_buckets,
    altman_ratios,
    stock_order,
    dlinear_co2,
    nbeats_sales,
    tide_time2vec,
    holiday_load,
    pump_mahalanobis,
    pump_mixture,
    pca_with_dropouts,
    bearing_kurtosis,
]
