"""Reports of many results: the time to write the page, to open it in Chromium and to filter it."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from contenders import timed
from playwright.sync_api import sync_playwright

SAMPLES = Path(__file__).parents[2] / "tests/python/report/schema-1/shards"
# Each time ends when the frame that shows the change has been drawn.
DRAWN = """() => new Promise((done) =>
  requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"""
FILTER = f"""async (words) => {{
  const [query, start] = [document.getElementById("query"), performance.now()];
  query.value = words;
  query.dispatchEvent(new Event("input"));
  return await ({DRAWN})() - start;
}}"""
QUERIES = ("g", "gfx9", "driver=new", "sdot4 -debug", "12", "")


def failing(entry, number):
    """One of 500 failures, with a log of its own."""
    failure = entry["failure"] | {"signature": f"{number % 500:012x}"}
    return entry | {"failure": failure, "log_text": f"{number}\n{entry['log_text']}"}


def tests(count, one_in):
    """Tests in 20 cells, of which one result in `one_in` fails."""
    sample = json.loads((SAMPLES / "test.json").read_text())["tests"]
    bad, good = (next(t for t in sample if t["status"] == s) for s in ("failed", "built"))
    entries = []
    for n in range(count):
        axes = good["axes"] | {"arch": f"gfx9{n % 10}", "driver": ("old", "new")[n // 10 % 2]}
        place = {"name": f"tests/{n // 20}.cpp", "cell": f"cell-{n % 20}", "axes": axes}
        entries.append((good if n % one_in else failing(bad, n // one_in)) | place)
    return {"tests": entries}


def cells(count, kernels):
    good = json.loads((SAMPLES / "build-amdgcn.json").read_text())["cells"][0]
    [image] = good["images"]
    many = [image["kernels"][0] | {"demangled": f"filter<{n}>::Kernel"} for n in range(kernels)]
    good["images"] = [image | {"kernels": many}]
    return {
        "cells": [
            good | {"id": f"cell-{n}", "axes": good["axes"] | {"arch": f"gfx9{n}"}}
            for n in range(count)
        ]
    }


RUNS = {
    "1,000 test results, 5% failing": lambda: tests(1_000, 19),
    "10,000 test results, 5% failing": lambda: tests(10_000, 19),
    "10,000 test results, all failing": lambda: tests(10_000, 1),
    "10,000 cells of 2 kernels": lambda: cells(10_000, 2),
    "100 cells of 1,000 kernels": lambda: cells(100, 1_000),
}


def row(browser, document, folder):
    result, html = folder / "result.json", folder / "report.html"
    result.write_text(json.dumps({"schema": 1} | document))
    seconds, done = timed(["offloadkit", "report", result, "--html", html])
    assert done.returncode in (0, 1) and not done.stderr, done.stderr
    loads, filters = [], []
    for _ in range(3):
        page = browser.new_page()
        page.goto(html.as_uri())
        loads.append(page.evaluate(DRAWN))
        assert page.locator(".square").count()
        filters.append(max(page.evaluate(FILTER, words) for words in QUERIES))
        page.close()
    size = html.stat().st_size / 1e6
    return f"{seconds:.1f} s | {size:.1f} MB | {median(loads):.0f} ms | {median(filters):.0f} ms"


finder = Path(__file__).parents[1] / "chromium.py"
chromium = subprocess.check_output([sys.executable, finder], text=True).strip()
print("\n| Results | Writing the page | Its size | Opening it | The slowest filter |")
print("|---|--:|--:|--:|--:|")
with sync_playwright() as playwright, tempfile.TemporaryDirectory() as name:
    browser = playwright.chromium.launch(executable_path=chromium)
    for title, make in RUNS.items():
        print(f"| {title} | {row(browser, make(), Path(name))} |", flush=True)
