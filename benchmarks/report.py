"""How long a report takes to write and to open: python -m benchmarks.report"""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.common import clocked, print_table, run_sections
from edgewise.report.page import render
from tests.report.random_results import causal_result, layers_result

# Milliseconds until the frame after the one that shows the script's work.
PAINTED = (
    "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"
)


def browse(browser, path, name):
    """Seconds to open the page, and to draw a neighbourhood."""
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.goto(path.as_uri())
    page.wait_for_selector("body[data-ready]")
    opened = page.evaluate(PAINTED) / 1000
    page.fill("#search", name)
    _, drawn = clocked(lambda: (page.press("#search", "Enter"), page.evaluate(PAINTED)))
    page.close()
    return opened, drawn


def page():
    results = {
        "causal, 37 variables": causal_result(37, 46),
        "causal, 50,000 variables": causal_result(50_000, 100_000),
        "layers, 30,020 variables": layers_result(100_000),
    }
    rows = []
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        path = Path(folder, "report.html")
        for title, result in results.items():
            text, written = clocked(lambda result=result: render(result), repeats=3)
            path.write_text(text, encoding="utf-8")
            busiest = result.edges.source.mode()[0]
            opened, drawn = np.median([browse(browser, path, busiest) for _ in range(3)], axis=0)
            rows.append(
                {
                    "result": title,
                    "edges": f"{len(result.edges):,}",
                    "file (MB)": path.stat().st_size / 1e6,
                    "write (s)": written,
                    "open (s)": opened,
                    "neighbourhood (s)": drawn,
                }
            )
    print_table("The report page in headless Chromium", rows)


if __name__ == "__main__":
    run_sections(__doc__, page)
