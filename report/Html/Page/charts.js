// What the charts share.

const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
const faint = (name, opacity) => Chart.helpers.color(colour(name)).alpha(opacity).rgbString();
const isNarrow = () => document.body.clientWidth < 600;

// The tool can be built without it.
if (window.Chart) {
  Chart.defaults.animation = false;
  Chart.defaults.maintainAspectRatio = false;
  Chart.defaults.locale = "en-US";
  Chart.defaults.font.family = "system-ui, sans-serif";
  Chart.defaults.plugins.legend.labels.boxWidth = 12;
  Chart.defaults.plugins.legend.onClick = () => {};
  Chart.defaults.plugins.tooltip.displayColors = false;
}

const configurers = new Map();

/** Replaces the chart in a box. `configure` is called again when the colours change. */
function drawChart(id, description, configure) {
  const box = byId(id);
  if (!window.Chart) {
    box.hidden = true;
    return;
  }
  if (box.firstChild) Chart.getChart(box.firstChild).destroy();
  const canvas = make("canvas");
  canvas.role = "img";
  canvas.ariaLabel = description;
  box.replaceChildren(canvas);
  Chart.defaults.color = colour("quiet");
  Chart.defaults.borderColor = colour("rule");
  new Chart(canvas, configure());
  configurers.set(id, [description, configure]);
}

matchMedia("screen and (prefers-color-scheme: dark)").onchange = () => {
  for (const [id, [description, configure]] of configurers) drawChart(id, description, configure);
};

/** Gives a chart of horizontal bars the same room for each. */
function fitToBars(id, bars) {
  byId(id).style.height = `${90 + 26 * bars}px`;
}

const titled = (text) => ({ display: true, text });

/** Its ticks are round in the units that they are shown in. */
function makeByteAxis(most) {
  const stepSize = 2 ** Math.max(0, Math.ceil(Math.log2(most / (isNarrow() ? 4 : 9))));
  return { min: 0, ticks: { stepSize, maxRotation: 0, callback: formatBytes } };
}

/** Each layer has a unit of it, with its number at the middle. */
function makeLayerAxis(layers) {
  return {
    type: "linear",
    min: -0.5,
    max: layers - 0.5,
    title: titled("layer, in the order of execution"),
    grid: { display: false },
    ticks: { precision: 0, includeBounds: false, maxRotation: 0, callback: (x) => (Number.isInteger(x) ? x : null) },
  };
}

/** A plugin that writes each point's `label` beside it, where that covers no other. */
const pointLabels = {
  id: "pointLabels",
  afterDatasetsDraw(chart) {
    const { ctx } = chart;
    const points = chart.data.datasets
      .flatMap((dataset, i) =>
        chart.getDatasetMeta(i).data.map(({ x, y }, j) => ({ x, y, label: dataset.data[j].label })),
      )
      .filter((point) => point.label);
    const [height, gap] = [14, 10];
    const taken = points.map(({ x, y }) => ({ left: x - 5, top: y - 5, width: 10, height: 10 }));
    const overlap = (a, b) =>
      a.left < b.left + b.width && b.left < a.left + a.width &&
      a.top < b.top + b.height && b.top < a.top + a.height;
    ctx.save();
    ctx.font = Chart.helpers.toFont(Chart.defaults.font).string;
    ctx.fillStyle = colour("ink");
    ctx.strokeStyle = colour("card");
    ctx.lineWidth = 4;
    ctx.lineJoin = "round";
    ctx.textBaseline = "middle";
    for (const { x, y, label } of points) {
      const { width } = ctx.measureText(label);
      const place = [0, -height, height]
        .flatMap((dy) => [x + gap, x - gap - width].map((left) => ({ left, top: y + dy - height / 2, width, height })))
        .find((box) =>
          box.left >= chart.chartArea.left && box.left + width <= chart.width &&
          !taken.some((other) => overlap(box, other)));
      if (!place) continue;
      taken.push(place);
      ctx.strokeText(label, place.left, place.top + height / 2);
      ctx.fillText(label, place.left, place.top + height / 2);
    }
    ctx.restore();
  },
};
