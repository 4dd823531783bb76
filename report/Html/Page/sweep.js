// The page of a sweep.

function showSweep({ rows }) {
  rows[0].isReference = true;
  const choices = [measures.decibels, measures.top1, measures.perplexity, measures.agreement]
    .filter((measure) => rows.some((row) => !isAbsent(measure.value(row))));
  const picker = byId("measure-picker");
  picker.append(...choices.map((measure) => make("option", measure.title)));
  picker.parentElement.hidden = choices.length === 1;
  picker.onchange = () => drawAgainstBytes("sweep", rows, choices[picker.selectedIndex]);
  drawAgainstBytes("sweep", rows, choices[0]);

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
