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
  ...Object.values(measures),
];
