// The arena and the flash.

/** A plugin that draws each buffer where and when it lies in the arena. */
const bufferMap = (buffers) => ({
  id: "bufferMap",
  beforeDatasetsDraw({ ctx, scales: { x, y } }) {
    const [tensorFill, scratchFill] = [faint("blue", 0.7), faint("orange", 0.6)];
    // A gap between neighbours, where they are large enough to spare it.
    const inset = (size) => (size > 4 ? size - 1 : Math.max(size, 0.5));
    ctx.save();
    for (const { first, last, offset, bytes, scratch } of buffers) {
      const [left, right] = [first - 0.5, last + 0.5].map((step) => x.getPixelForValue(step));
      const [bottom, top] = [offset, offset + bytes].map((address) => y.getPixelForValue(address));
      ctx.fillStyle = scratch ? scratchFill : tensorFill;
      ctx.fillRect(left, top, inset(right - left), inset(bottom - top));
    }
    ctx.restore();
  },
});

function showArena(memory, allBuffers, layers) {
  const buffers = allBuffers.filter((buffer) => buffer.bytes > 0);
  if (buffers.length === 0) {
    byId("arena-note").textContent = "This model needs no memory but its inputs and outputs.";
    byId("arena-chart").hidden = true;
    return;
  }
  const listLive = (step) => buffers.filter(({ first, last }) => first <= step && step <= last);
  const inUse = layers.map(({ step }) => ({ x: step, y: sum(listLive(step).map((buffer) => buffer.bytes)), step }));
  const outline = [{ ...inUse[0], x: -0.5 }, ...inUse, { ...inUse.at(-1), x: layers.length - 0.5 }];
  const peak = inUse.reduce((most, point) => (point.y > most.y ? point : most));
  byId("arena-note").textContent =
    `Each block is a buffer, at its place in the arena for as long as it is needed. The arena has ` +
    `${countOf(memory.arena_bytes, "byte")}, and no placement could do with under ` +
    `${formatCount(memory.arena_lower_bound)}. Most is in use at layer ${peak.step} (${layers[peak.step].name}).`;
  const describe = ({ bytes, scratch, first }) =>
    `${formatBytes(bytes)}: ${scratch ? "scratch" : shorten(layers[first].name, 32)}`;

  drawChart("arena-chart", "The buffers in the arena at each layer", () => ({
    type: "line",
    data: {
      datasets: [
        { label: "tensors", data: [], borderWidth: 0, backgroundColor: faint("blue", 0.7) },
        { label: "scratch", data: [], borderWidth: 0, backgroundColor: faint("orange", 0.6) },
        { label: "bytes in use", data: outline, stepped: "middle", pointRadius: 0,
          borderWidth: layers.length > 150 ? 0.75 : 1.5, borderColor: colour("ink"), backgroundColor: colour("ink") },
      ],
    },
    options: {
      interaction: { mode: "nearest", axis: "x", intersect: false },
      scales: {
        x: makeLayerAxis(layers.length),
        y: { ...makeByteAxis(memory.arena_bytes), suggestedMax: 1.01 * memory.arena_bytes },
      },
      plugins: { tooltip: { callbacks: {
        title: ([{ raw }]) => [shorten(layers[raw.step].name, 44), `${formatBytes(raw.y)} in use`],
        label: ({ raw }) => listLive(raw.step).sort((a, b) => b.bytes - a.bytes).slice(0, 6).map(describe),
      } } },
    },
    plugins: [bufferMap(buffers)],
  }));
}

const getFlashBytes = (part) => part.weight_bytes + part.code_bytes;

function showFlash({ name, memory }, layers) {
  const mostBars = 12;
  const parts = [...layers].sort((a, b) => getFlashBytes(b) - getFlashBytes(a));
  const rest = parts.splice(mostBars);
  const entryBytes = memory.flash_bytes - sum(layers.map(getFlashBytes));
  byId("flash-note").textContent =
    (rest.length ? `Not drawn: ${countOf(rest.length, "smaller layer")}, with ${formatBytes(sum(rest.map(getFlashBytes)))} in all. ` : "") +
    `The entry points add ${formatBytes(entryBytes)}, which makes ${countOf(memory.flash_bytes, "byte")}.`;
  const bars = (label, field, shade) =>
    ({ label, data: parts.map((part) => part[field]), backgroundColor: colour(shade) });
  fitToBars("flash-chart", parts.length);
  drawChart("flash-chart", "The weights and code of the largest layers", () => ({
    type: "bar",
    data: {
      labels: parts.map((part) => `${part.step}: ${shorten(part.name, isNarrow() ? 14 : 40)}`),
      datasets: [bars("weights", "weight_bytes", "blue"), bars("code", "code_bytes", "orange")],
    },
    options: {
      indexAxis: "y",
      interaction: { mode: "index", axis: "y", intersect: false },
      scales: {
        x: { ...makeByteAxis(Math.max(...parts.map(getFlashBytes))), stacked: true },
        y: { stacked: true, grid: { display: false }, ticks: { autoSkip: false } },
      },
      plugins: { tooltip: { callbacks: {
        title: ([{ dataIndex }]) => shorten(parts[dataIndex].name, 44),
        label: ({ dataset, raw }) => `${dataset.label}: ${countOf(raw, "byte")}`,
      } } },
    },
  }));

  new Table("layers-table", [
    { title: "Layer", value: (layer) => layer.step, format: String },
    { title: "Result", value: (layer) => layer.name, isName: true },
    { title: "ONNX nodes", value: (layer) => layer.nodes.join(", ") || null, isName: true },
    { title: "dB", value: (layer) => layer.decibels, format: (value) => formatDecibels(value) },
    { title: "Multiply-adds", value: (layer) => layer.multiply_adds, format: formatCount },
    { title: "Weight bytes", value: (layer) => layer.weight_bytes, format: formatCount },
    { title: "Code bytes", value: (layer) => layer.code_bytes, format: formatCount },
  ], layers, { csvName: `${name}-layers.csv` });
}
