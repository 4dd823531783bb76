// The figures of an accuracy, for a build's page and a sweep's.
//
// A row is an accuracy as report.json has it, with a `format`, and `simulated` or `isReference`.

const getWorstDecibels = (accuracy) => getDecibels(accuracy.outputs[accuracy.worst_output]);

const nameRow = (row) => row.format + (row.simulated ? " (simulated)" : "");

function formatChange(change, interval, places, unit = "") {
  const format = (number) => formatSigned(number, places) + unit;
  return format(change) + (interval ? ` (${interval.map(format).join(" to ")})` : "");
}

/** For a figure that FP32 has too. */
const ownFigure = (row, figure, ours, fp32) => row[figure]?.[row.isReference ? fp32 : ours];

/** For a figure that compares with FP32. */
const compared = (value) => (row) => (row.isReference ? null : value(row));

const measures = {
  decibels: { title: "dB", value: compared(getWorstDecibels), format: (value) => formatDecibels(value) },
  top1: {
    title: "Top-1",
    value: (row) => ownFigure(row, "top1", "library_percent", "fp32_percent"),
    format: formatPercent,
  },
  top1Change: {
    title: "Change (95% interval)",
    value: compared((row) => row.top1?.change_points),
    format: (change, row) => formatChange(change, row.top1.change_interval, 1),
  },
  top5: {
    title: "Top-5",
    value: (row) => ownFigure(row, "top5", "library_percent", "fp32_percent"),
    format: formatPercent,
  },
  perplexity: {
    title: "Perplexity",
    value: (row) => ownFigure(row, "perplexity", "library", "fp32"),
    format: (value) => formatDigits(value, 5),
  },
  perplexityChange: {
    title: "Change (95% interval)",
    value: compared((row) => row.perplexity?.change_percent),
    format: (change, row) => formatChange(change, row.perplexity.change_interval, 2, "%"),
  },
  agreement: {
    title: "Agreement",
    value: compared((row) => (row.perplexity ?? row.top1)?.agreement_percent),
    format: formatPercent,
  },
  divergence: {
    title: "KL",
    value: compared((row) => row.kl_divergence && (row.kl_divergence.nats ?? Infinity)),
    format: (nats) => nats.toExponential(2),
  },
};

const accuracyColumns = [
  { title: "Format", value: nameRow },
  { title: "Weight bytes", value: (row) => row.memory.weight_bytes, format: formatCount },
  { title: "Activations", value: (row) => row.activations },
  ...Object.values(measures),
];

/** Fills the chart and the note of a section. */
function drawAgainstBytes(section, rows, measure) {
  const isDrawn = (row) => Number.isFinite(measure.value(row));
  const plot = (test) => rows.filter((row) => isDrawn(row) && test(row))
    .map((row) => ({ x: row.memory.weight_bytes, y: measure.value(row), label: row.format, row }));
  const marks = (label, test, shade, pointStyle, pointRadius = 5) =>
    ({ label, data: plot(test), pointStyle, pointRadius, pointHoverRadius: 9, backgroundColor: colour(shade) });
  const isDecibels = measure === measures.decibels;
  const frontier = plot((row) => isDecibels && row.unbeaten).map(({ x, y }) => ({ x, y })).sort((a, b) => a.x - b.x);
  const left = rows.filter((row) => !isDrawn(row))
    .map((row) => {
      const isOffScale = !isAbsent(measure.value(row));
      return `${nameRow(row)}, with ${formatBytes(row.memory.weight_bytes)}` +
        (isOffScale ? ` (${measure.format(measure.value(row))})` : "");
    });
  byId(`${section}-note`).textContent = left.length ? `Not drawn: ${left.join("; ")}.` : "";

  drawChart(`${section}-chart`, `${measure.title} against weight bytes, for each format`, () => ({
    type: "scatter",
    data: {
      datasets: [
        marks("compiled", (row) => !row.simulated && !row.isReference, "blue", "circle"),
        marks("simulated", (row) => row.simulated, "orange", "rectRot", 8),
        marks("FP32", (row) => row.isReference, "ink", "rect"),
        { label: "unbeaten", data: frontier, showLine: true, pointStyle: "line", pointRadius: 0, pointHitRadius: 0,
          pointHoverRadius: 0, borderWidth: 1.5, borderDash: [4, 4], borderColor: colour("grey") },
      ].filter((dataset) => dataset.data.length > 0),
    },
    options: {
      scales: {
        x: { ...makeByteAxis(Math.max(1, ...plot(() => true).map(({ x }) => x))), grace: "5%", title: titled("weights") },
        y: { grace: "8%", title: titled(isDecibels ? "dB from FP32" : measure.title) },
      },
      plugins: {
        legend: { labels: { usePointStyle: true } },
        tooltip: {
          filter: ({ raw }) => Boolean(raw.row),
          callbacks: {
            label: ({ raw }) =>
              `${nameRow(raw.row)}: ${measure.title} ${measure.format(raw.y)}, ${countOf(raw.x, "byte")}`,
          },
        },
      },
    },
    plugins: [pointLabels],
  }));
}
