// Tables that sort, filter, and save as CSV.
//
// A column has a `title` and a `value` for each row, which is null or undefined where there is
// none. A column of numbers also has a `format`, and one of names has `isName`.

const isAbsent = (value) => value === null || value === undefined;
const collator = new Intl.Collator("en", { numeric: true });

function formatCsvCell(value) {
  if (isAbsent(value)) return "";
  if (typeof value === "number") return String(value).replace("Infinity", "inf");
  // A spreadsheet would take these for formulas, even within quotes.
  const text = /^\s*[=+\-@]/.test(value) ? `'${value}` : value;
  return `"${text.replaceAll('"', '""')}"`;
}

function saveCsv(fileName, columns, rows) {
  const lines = [
    columns.map((column) => column.title),
    ...rows.map((row) => columns.map((column) => column.value(row))),
  ].map((cells) => `${cells.map(formatCsvCell).join(",")}\r\n`);
  const link = make("a");
  // The byte-order mark tells a spreadsheet that this is UTF-8.
  link.href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  link.download = fileName;
  link.click();
}

class Table {
  static leastRowsToFilter = 12;

  /** `onSelect` hears of a row that the reader picks. Columns with no value are left out. */
  constructor(id, columns, rows, { csvName, onSelect } = {}) {
    this.columns = columns.filter((column) => rows.some((row) => !isAbsent(column.value(row))));
    this.rows = rows;
    this.order = rows;
    this.lines = new Map(rows.map((row) => [row, this.makeLine(row, onSelect)]));
    this.headings = this.columns.map((column) => this.makeHeading(column));
    this.body = make("tbody", ...this.lines.values());
    this.scroller = make("div", make("table", make("thead", make("tr", ...this.headings)), this.body));
    this.scroller.className = "scroller";
    if (csvName) byId(id).append(this.makeTools(csvName));
    byId(id).append(this.scroller);
  }

  makeLine(row, onSelect) {
    const line = make("tr");
    for (const column of this.columns) {
      const value = column.value(row);
      const text = isAbsent(value) ? "" : (column.format?.(value, row) ?? value);
      const cell = make("td", column.isName ? make("span", text) : text);
      if (column.isName) cell.title = text;
      cell.classList.toggle("number", Boolean(column.format));
      cell.classList.toggle("name", Boolean(column.isName));
      line.append(cell);
    }
    if (onSelect) {
      line.tabIndex = 0;
      line.onclick = () => onSelect(row);
      line.onkeydown = (event) => {
        if (event.key === "Enter") onSelect(row);
      };
    }
    return line;
  }

  makeHeading(column) {
    const heading = make("th", make("button", column.title));
    heading.classList.toggle("number", Boolean(column.format));
    heading.onclick = () => {
      const descends = heading.ariaSort === "ascending";
      for (const other of this.headings) other.ariaSort = null;
      heading.ariaSort = descends ? "descending" : "ascending";
      this.sort(column, descends ? -1 : 1);
    };
    return heading;
  }

  makeTools(csvName) {
    const tools = make("div");
    tools.className = "tools";
    if (this.rows.length >= Table.leastRowsToFilter) {
      const filter = make("input");
      filter.type = "search";
      filter.placeholder = filter.ariaLabel = `Filter ${formatCount(this.rows.length)} rows`;
      filter.oninput = () => this.filter(filter.value.toLowerCase());
      tools.append(filter);
    }
    const save = make("button", "Save as CSV");
    save.onclick = () => saveCsv(csvName, this.columns, this.order);
    tools.append(save);
    return tools;
  }

  /** Rows with no value come last in either direction. */
  sort(column, direction) {
    const compare = column.format ? (a, b) => (a > b) - (a < b) : collator.compare;
    this.order = [...this.rows].sort((left, right) => {
      const [a, b] = [column.value(left), column.value(right)];
      return isAbsent(a) || isAbsent(b) ? isAbsent(a) - isAbsent(b) : direction * compare(a, b);
    });
    this.body.replaceChildren(...this.order.map((row) => this.lines.get(row)));
    this.scroller.scrollTop = 0;
  }

  filter(text) {
    for (const line of this.lines.values())
      line.hidden = ![...line.cells].some((cell) => cell.textContent.toLowerCase().includes(text));
  }

  mark(selected) {
    for (const [row, line] of this.lines) line.ariaCurrent = row === selected ? "true" : null;
  }
}
