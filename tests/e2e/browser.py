"""Opens a report in Debian's headless Chromium, and reads what it shows."""

import csv
import io
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

# The share of a canvas that is painted in colour, which axes and text are not.
COLOURED_SHARE = """(canvas) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  let coloured = 0;
  for (let i = 0; i < data.length; i += 4)
    coloured += data[i + 3] > 100 && Math.abs(data[i] - data[i + 2]) > 80;
  return coloured / (data.length / 4);
}"""


@contextmanager
def launch():
    program = shutil.which("chromium")
    assert program, "these tests need Debian's chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program,
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )


class Page:
    """`faults` collects all that the page logs, throws, asks for or pops up."""

    def __init__(self, browser, path, width=1100):
        self.faults = []
        self.tab = browser.new_page(
            viewport={"width": width, "height": 800}, offline=True
        )
        for event in ("console", "pageerror", "dialog"):
            self.tab.on(event, lambda fault: self.faults.append(str(fault)))
        own = path.as_uri()
        self.tab.on(
            "request", lambda asked: asked.url == own or self.faults.append(asked.url)
        )
        self.tab.goto(own)

    def text(self, selector):
        return self.tab.inner_text(selector)

    @property
    def data(self):
        return self.tab.evaluate("page")

    def drawn_charts(self):
        boxes = self.tab.locator(".chart:visible").all()
        for box in boxes:
            assert box.locator("canvas").evaluate(COLOURED_SHARE) > 0.0005
        return {box.get_attribute("id").removesuffix("-chart") for box in boxes}

    def series(self, chart):
        """The points of each series, by its label."""
        return self.tab.locator(f"#{chart}-chart canvas").evaluate(
            """(canvas) => Object.fromEntries(
                Chart.getChart(canvas).data.datasets.map((set) => [set.label, set.data]))"""
        )

    def rows(self, table):
        """The rows that are shown, each a dict by heading."""
        headings, *rows = self.tab.locator(
            f"#{table}-table tr:not([hidden])"
        ).evaluate_all(
            "(rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent))"
        )
        return [dict(zip(headings, row, strict=True)) for row in rows]

    def column(self, table, heading):
        return [row[heading] for row in self.rows(table)]

    def press(self, table, label):
        self.tab.locator(f"#{table}-table").get_by_role("button", name=label).click()

    def save_csv(self, table):
        with self.tab.expect_download() as download:
            self.press(table, "Save as CSV")
        text = download.value.path().read_bytes().decode("utf-8-sig")
        return list(csv.DictReader(io.StringIO(text, newline="")))

    def fits_its_width(self):
        return self.tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
