// The page of a sweep.

function drawSweep(rows, measure) {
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
  byId("sweep-note").textContent = left.length ? `Not drawn: ${left.join("; ")}.` : "";

  drawChart("sweep-chart", `${measure.title} against weight bytes, for each format`, () => ({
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

function showSweep({ rows }) {
  rows[0].isReference = true;
  const choices = [measures.decibels, measures.top1, measures.perplexity, measures.agreement]
    .filter((measure) => rows.some((row) => !isAbsent(measure.value(row))));
  const picker = byId("measure-picker");
  picker.append(...choices.map((measure) => make("option", measure.title)));
  picker.parentElement.hidden = choices.length === 1;
  picker.onchange = () => drawSweep(rows, choices[picker.selectedIndex]);
  drawSweep(rows, choices[0]);

  const [format, weightBytes, ...figures] = accuracyColumns;
  new Table("sweep-table", [
    format,
    { title: "Unbeaten", value: (row) => (row.unbeaten ? "yes" : "") },
    { title: "Bits", value: (row) => row.memory.bits_per_weight, format: (bits) => formatDigits(bits) },
    weightBytes,
    { title: "Arena bytes", value: (row) => row.memory.arena_bytes, format: formatCount },
    ...figures,
  ], rows, { csvName: "sweep.csv" });
}

showSweep(page.report);
