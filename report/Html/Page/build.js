// The page of one build.

function showFigures({ comparison, memory }) {
  const add = (name, value, aside) =>
    byId("figures").append(make("div", make("dt", name), make("dd", make("strong", value), aside)));
  const { top1, perplexity, latency } = comparison ?? {};
  if (!isAbsent(top1?.library_percent))
    add("Top-1", formatPercent(top1.library_percent), `${formatPercent(top1.fp32_percent)} in FP32`);
  else if (!isAbsent(perplexity?.library) && !isAbsent(perplexity.fp32))
    add("Perplexity", formatDigits(perplexity.library, 5), `${formatDigits(perplexity.fp32, 5)} in FP32`);
  if (comparison)
    add("Closeness to FP32", formatDecibels(getWorstDecibels(comparison), " dB"),
      `on ${countOf(comparison.samples, comparison.data === "synthetic" ? "random input" : "sample")}`);
  add("Weights", formatBytes(memory.weight_bytes), `${formatBytes(memory.fp32_weight_bytes)} in FP32`);
  add("Flash", formatBytes(memory.flash_bytes), `${formatBytes(memory.code_bytes)} of it is code`);
  add("Arena", formatBytes(memory.arena_bytes),
    isAbsent(memory.stack_bytes) ? "" : `and ${formatBytes(memory.stack_bytes)} of stack`);
  if (latency) {
    const format = ({ median_ms: ms }) => (ms < 1 ? `${formatDigits(1000 * ms)} µs` : `${formatDigits(ms)} ms`);
    add("Latency", format(latency.library), `${format(latency.fp32)} in FP32`);
  }
}

function showUsage({ files, call, link, example }) {
  byId("usage-files").append(...files.map(({ name, purpose }) => make("li", make("code", name), `: ${purpose}`)));
  byId("usage-call").textContent = call;
  byId("usage-commands").textContent = `${link.join(" ")}\n${example.join(" ")}`;
}

function showAccuracy({ comparison, baselines, memory, diagnosis }) {
  const library = { ...(baselines?.library ?? comparison), format: "this library", memory };
  const reference = { ...library, format: "FP32", isReference: true, memory: { weight_bytes: memory.fp32_weight_bytes } };
  const rows = [library, ...(baselines?.simulated ?? [])];
  new Table("accuracy-table", accuracyColumns, [reference, ...rows]);
  byId("accuracy-chart").hidden = !baselines;
  if (baselines) drawAgainstBytes("accuracy", rows, measures.decibels);

  let note = "To see int8 and other formats beside it, build with --calib DATA and --compare all.";
  if (baselines) note = "The library was compiled and run; the other formats are simulated.";
  if (baselines && baselines.samples !== comparison.samples)
    note += ` These figures are all from ${formatCount(baselines.samples)} of the samples.`;
  byId("baselines-note").textContent = note;

  const culprits = diagnosis?.culprits ?? [];
  byId("culprits").hidden = culprits.length === 0;
  new Table("culprits-table", [
    { title: "Tensor", value: (culprit) => culprit.tensor, isName: true },
    { title: "Kind", value: (culprit) => culprit.kind },
    { title: "Format", value: (culprit) => culprit.format },
    { title: "Share of the error", value: (culprit) => 100 * culprit.error_share, format: formatShare },
    { title: "dB alone", value: (culprit) => culprit.alone_db, format: (value) => formatDecibels(value) },
  ], culprits);

  new Table("outputs-table", [
    { title: "Output", value: (output) => output.name, isName: true },
    { title: "dB", value: getDecibels, format: (value) => formatDecibels(value) },
    { title: "Cosine", value: (output) => output.cosine, format: (value) => value.toFixed(6) },
    { title: "Largest error", value: (output) => output.max_error, format: (value) => formatDigits(value) },
    { title: "NaNs", value: (output) => output.nans || null, format: formatCount },
  ], comparison.outputs);
}

function drawError(layers, onSelect) {
  const finite = layers.map((layer) => layer.decibels).filter(Number.isFinite);
  // The infinities stand just outside the rest, with marks of their own.
  const [low, high] = finite.length ? [Math.min(...finite) - 5, Math.max(...finite) + 5] : [0, 100];
  const plot = (test) => layers.filter((layer) => test(layer.decibels))
    .map((layer) => ({ x: layer.step, y: Math.max(low, Math.min(layer.decibels, high)), layer }));
  const worst = layers.filter((layer) => layer.decibels !== null).reduce((a, b) => (b.decibels < a.decibels ? b : a));
  byId("error-note").textContent = worst.decibels === Infinity
    ? "Every layer equals FP32's."
    : `The furthest is layer ${worst.step} (${worst.name}), at ${formatDecibels(worst.decibels, " dB")}.`;
  const pointRadius = layers.length > 150 ? 1.5 : 3.5;
  const marks = (label, decibels, name, rotation) => ({
    label, data: plot((value) => value === decibels), showLine: false, pointStyle: "triangle",
    rotation, pointRadius: pointRadius + 2, backgroundColor: colour(name),
  });
  drawChart("error-chart", "The dB of each layer", () => {
    const datasets = [
      { label: "dB", data: plot(Number.isFinite), pointRadius, borderWidth: 2,
        borderColor: colour("blue"), backgroundColor: colour("blue") },
      marks("exact", Infinity, "good", 0),
      marks("minus infinity", -Infinity, "bad", 180),
    ].filter((dataset) => dataset.data.length > 0);
    return {
      type: "line",
      data: { datasets },
      options: {
        interaction: { mode: "nearest", axis: "x", intersect: false },
        onClick: (_, [hit]) => hit && onSelect(datasets[hit.datasetIndex].data[hit.index].layer),
        scales: {
          x: makeLayerAxis(layers.length),
          y: { display: finite.length > 0, grace: "5%", title: titled("dB from FP32") },
        },
        plugins: {
          legend: { display: finite.length < layers.length, labels: { usePointStyle: true } },
          tooltip: { callbacks: {
            title: ([{ raw }]) => shorten(raw.layer.name, 44),
            label: ({ raw }) => `${formatDecibels(raw.layer.decibels, " dB")}, in ${raw.layer.format}`,
          } },
        },
      },
    };
  });
}

function showBuild({ report, layers, tensors, histograms, buffers }) {
  const { comparison } = report;
  // A layer that runs patch by patch is not measured.
  const errors = new Map((comparison?.layers ?? []).map((error) => [error.name, error]));
  layers.forEach((layer, step) => {
    layer.step = step;
    layer.decibels = errors.has(layer.name) ? getDecibels(errors.get(layer.name)) : null;
  });
  const sensitivity = new Map((report.sensitivity ?? []).map((row) => [row.tensor, row]));
  for (const tensor of tensors) tensor.sensitivity = sensitivity.get(tensor.name);
  showFigures(report);
  showUsage(report.usage);
  byId("tensors").hidden = tensors.length === 0;
  const selectResult = tensors.length === 0 ? () => {} : showTensors(report.name, tensors, layers, histograms);
  byId("accuracy").hidden = byId("error").hidden = !comparison;
  if (comparison) {
    showAccuracy(report);
    drawError(layers, selectResult);
  }
  showArena(report.memory, buffers, layers);
  showFlash(report, layers);
}

showBuild(page);
