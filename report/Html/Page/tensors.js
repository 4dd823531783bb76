// The table of formats, and the histogram of the tensor that is selected.

const getMaxExponent = ({ width, es }) => (width - 2) * 2 ** es;

/** The significant bits from 2^exponent to twice that: the fraction's, and the hidden one. */
function countSignificantBits(posit, exponent) {
  if (!posit) return 24;
  const most = getMaxExponent(posit);
  if (exponent < -most || exponent >= most) return 0;
  const regime = Math.floor(exponent / 2 ** posit.es);
  const regimeBits = regime < 0 ? 1 - regime : regime + 2;
  return 1 + Math.max(0, posit.width - 1 - regimeBits - posit.es);
}

function formatPower(exponent) {
  if (Math.abs(exponent) > 14) return (2 ** exponent).toExponential(0);
  return exponent < 0 && Number.isInteger(exponent) ? `1/${2 ** -exponent}` : formatDigits(2 ** exponent, 4);
}

/** A thin tail of tiny values would squeeze the rest, so it joins the first bar. */
function listBars(histogram, binsPerOctave) {
  const total = sum(histogram?.counts ?? []);
  const bars = [];
  let pending = 0;
  histogram?.counts.forEach((count, i) => {
    pending += count;
    if (bars.length === 0 && pending < total / 1000) return;
    const low = (histogram.first_bin + i) / binsPerOctave;
    const high = low + 1 / binsPerOctave;
    bars.push({ x: (low + high) / 2, y: (100 * pending) / total, low: pending > count ? null : low, high });
    pending = 0;
  });
  return bars;
}

function drawHistogram({ histogram, posit, format }, binsPerOctave) {
  const bars = listBars(histogram, binsPerOctave);
  const most = posit ? getMaxExponent(posit) : Infinity;
  const reach = Math.min(most + 1, 12);
  const min = 2 * Math.floor(Math.min(-reach, bars[0]?.x ?? 0) / 2);
  const max = 2 * Math.ceil(Math.max(reach, bars.at(-1)?.x ?? 0) / 2);
  const precision = [];
  for (let x = min; x <= max; ++x) precision.push({ x, y: countSignificantBits(posit, x) });
  const describeRange = ({ low, high }) =>
    `${low === null ? "under" : `${formatDigits(2 ** low)} to`} ${formatDigits(2 ** high)}`;

  drawChart("tensor-chart", "The tensor's magnitudes, over its format's precision", () => ({
    data: {
      datasets: [
        { type: "line", label: `precision of ${format}`, data: precision, yAxisID: "bits", stepped: "before",
          pointRadius: 0, pointHoverRadius: 0, borderWidth: 2,
          borderColor: colour("orange"), backgroundColor: colour("orange") },
        { type: "bar", label: "values", data: bars, barPercentage: 0.92, categoryPercentage: 1,
          maxBarThickness: byId("tensor-chart").clientWidth / (max - min) / binsPerOctave,
          backgroundColor: faint("blue", 0.8) },
      ],
    },
    options: {
      interaction: { mode: "nearest", axis: "x", intersect: false },
      scales: {
        x: { type: "linear", min, max, offset: false, grid: { display: false, offset: false },
          title: titled(posit ? "magnitude of the posit, after scaling" : "magnitude"),
          ticks: { stepSize: 2, maxRotation: 0, callback: formatPower } },
        y: { display: bars.length > 0, min: 0, title: titled("share of the values"),
          ticks: { callback: (share) => `${formatDigits(share)}%` } },
        bits: { position: "right", min: 0, max: countSignificantBits(posit, 0) + 1, grid: { display: false },
          title: titled("significant bits"), ticks: { precision: 0 } },
      },
      plugins: { tooltip: {
        filter: ({ dataset }) => dataset.type === "bar",
        callbacks: {
          title: (items) => items.map(({ raw }) => describeRange(raw)),
          label: ({ raw }) =>
            `${formatShare(raw.y)}, with ${countOf(countSignificantBits(posit, Math.floor(raw.x)), "bit")}`,
        },
      } },
    },
  }));
}

function describeValues({ kind, histogram, posit }, source) {
  if (!histogram) return `its values are not known: ${source.why_no_samples}.`;
  const leastBin = posit ? -getMaxExponent(posit) * source.bins_per_octave : -Infinity;
  const parts = [
    [histogram.zeros, "zero"],
    [sum(histogram.counts.filter((_, i) => histogram.first_bin + i < leastBin)), "under the format's range"],
    [histogram.clipped, "clipped"],
    [histogram.non_finite, "not finite"],
  ].filter(([count]) => count > 0)
    .map(([count, words]) => `${formatShare((100 * count) / histogram.values)} are ${words}`);
  const origin = kind === "weight" ? "" : `, from FP32 on ${countOf(source.samples, `${source.data} sample`)}`;
  return `${countOf(histogram.values, "value")}${origin}${parts.length ? `; ${new Intl.ListFormat("en").format(parts)}` : ""}.`;
}

function describeScaling({ posit }) {
  if (!posit) return "";
  const [least, most] = posit.scale_range.map((scale) => formatDigits(scale));
  return (posit.scales === 1 ? `The scale is ${least}` : `${formatCount(posit.scales)} scales, from ${least} to ${most}`) +
    (posit.shifts ? ", with a shift for each channel" : "") +
    (posit.offset ? `; the offset is ${formatDigits(posit.offset)}.` : ".");
}

/** Returns a function that selects the result of a layer. */
function showTensors(name, tensors, layers, source) {
  const picker = byId("tensor-picker");
  const table = new Table("tensors-table", [
    { title: "Layer", value: (tensor) => tensor.layer, format: String },
    { title: "Tensor", value: (tensor) => tensor.name, isName: true },
    { title: "Kind", value: (tensor) => tensor.kind },
    { title: "Format", value: (tensor) => tensor.format },
    { title: "Shape", value: (tensor) => tensor.shape.join("×") },
    { title: "Elements", value: (tensor) => product(tensor.shape), format: formatCount },
    { title: "Own dB", value: (tensor) => tensor.expected_db, format: (value) => formatDecibels(value) },
    { title: "Measured dB", value: (tensor) => (tensor.kind === "weight" ? null : layers[tensor.layer].decibels),
      format: (value) => formatDecibels(value) },
    { title: "dB alone", value: (tensor) => tensor.sensitivity?.alone_db, format: (value) => formatDecibels(value) },
    { title: "Error %", value: ({ sensitivity }) => sensitivity && 100 * sensitivity.error_share,
      format: (share) => formatShare(share).slice(0, -1) },
    { title: "Clipped %", value: ({ histogram }) => histogram && (100 * histogram.clipped) / histogram.values,
      format: (share) => formatShare(share).slice(0, -1) },
  ], tensors, { csvName: `${name}-tensors.csv`, onSelect: reveal });

  function select(tensor) {
    picker.selectedIndex = tensors.indexOf(tensor);
    table.mark(tensor);
    drawHistogram(tensor, source.bins_per_octave);
    byId("tensor-note").textContent =
      `${tensor.name}: ${describeValues(tensor, source)} ${describeScaling(tensor)}` +
      (tensor.note && ` Note: ${tensor.note}.`);
  }
  function reveal(tensor) {
    select(tensor);
    byId("tensor-chart").scrollIntoView({ block: "nearest" });
  }
  picker.append(...tensors.map((tensor) => make("option", `${shorten(tensor.name, 60)} (${tensor.kind})`)));
  picker.onchange = () => select(tensors[picker.selectedIndex]);

  // The tensor that rounding harms most is the first to look at.
  const harm = (tensor) => (tensor.histogram ? -(tensor.expected_db ?? 1e9) : -Infinity);
  select(tensors.reduce((worst, tensor) => (harm(tensor) > harm(worst) ? tensor : worst)));
  return ({ step }) => {
    const result = tensors.find((tensor) => tensor.layer === step && tensor.kind === "activation");
    if (result) reveal(result);
  };
}
