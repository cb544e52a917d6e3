"""The HTML page in headless Chromium. Every test also fails on an error or a request for a file."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from offloadkit.report.page import data

FAILED = "amdgcn-gfx900-debug-old"
# For each visible text, its colour and that of what lies behind it, as sRGB.
COLOURS = """() => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const rgba = (colour) => {
    canvas.clearRect(0, 0, 1, 1);
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    return [...canvas.getImageData(0, 0, 1, 1).data];
  };
  const behind = (element) => {
    const colour = rgba(getComputedStyle(element).backgroundColor);
    return colour[3] ? colour : behind(element.parentElement);
  };
  return [...document.body.querySelectorAll("*")]
    .filter((e) => e.checkVisibility() && [...e.childNodes].some((n) => n.data?.trim()))
    .map((e) => [rgba(getComputedStyle(e).color), behind(e)]);
}"""


@pytest.fixture(scope="module")
def browser():
    finder = Path(__file__).parents[3] / "ci/chromium.py"
    program = subprocess.check_output([sys.executable, finder], text=True).strip()
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def show(browser, desk):
    """Opens the page of the given results, or else of the samples against their baseline."""
    faults, pages = [], []

    def open_page(*arguments, **options):
        samples = (desk.samples / "shards", "--baseline", desk.samples / "earlier-build.json")
        desk.report(*(arguments or samples), "--html", "r.html")
        address = Path("r.html").absolute().as_uri()
        pages.append(page := browser.new_page(**options))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda r: r.url.startswith(address) or faults.append(r.url))
        page.goto(address)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def focused(page):
    return page.evaluate("document.activeElement.ariaLabel")


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def test_the_page_has_the_grid_the_failures_the_changes_and_the_kernels(show):
    page = show()
    expect(page.locator(".grid").first.locator("tbody tr").last.locator(".square")).to_have_text(
        ["✓ passed34.9 KiB", "≈ xfailedbad-option", "✓ passed6.5 KiB", "? missing"]
    )
    failure = page.locator(".group").first
    expect(failure).to_contain_text("fails only with arch=gfx900")
    expect(failure.locator(".link")).to_have_count(6)
    failure.get_by_text(f"Log of {FAILED}").click()
    expect(failure.locator("pre:visible").last).to_contain_text("LLVM ERROR: Cannot select")
    page.get_by_text("failed as expected").click()
    expect(page.locator(".group").last).to_contain_text("-cl-opt-disable to ocloc unquoted")
    expect(page.locator("#changes li").nth(1)).to_contain_text("fixedundefined-symbol in ptxas")

    page.get_by_role("button", name="Stack", exact=True).click()
    expect(page.locator("#kernels tbody tr").first.locator("td")).to_have_text(
        ["spir64_gen-pvc-debug-old", "blur(float*)::Blur", "128", "", "", "128", "+5123,200", "0"]
    )


def test_statuses_differ_in_sign_and_name_as_well_as_in_colour(show):
    squares = show().evaluate(
        "[...document.querySelectorAll('.square')].map((s) => [s.ariaLabel, s.innerText[0]])"
    )
    pairs = {(re.search(r": (\w+)", label)[1], sign) for label, sign in squares}
    assert len(pairs) == len(dict(pairs)) == len({sign for _, sign in pairs}) == 6


def test_the_keyboard_reaches_everything_in_the_grid_and_the_panel(show):
    page = show()
    press(page, "/ Enter ArrowDown ArrowDown")
    assert focused(page) == f"{FAILED}: failed, fatal-error, newly failing"
    press(page, "Enter")
    panel = page.locator("#details")
    expect(panel.locator(".listing pre").first).to_contain_text("--offload-arch=gfx900")
    press(page, "ArrowUp End")
    expect(panel.locator("h2")).to_have_text("amdgcn-gfx90a-release-new")
    expect(panel).to_contain_text("blur(float*)::Blur")
    press(page, "Enter")
    assert focused(page) == "Details"
    press(page, "Escape")
    expect(panel).to_be_hidden()
    assert focused(page).startswith("amdgcn-gfx90a-release-new")
    press(page, "Tab")
    assert focused(page).startswith("tests/dot.cpp [nvptx")
    press(page, "n n n n n")
    assert focused(page) == "spir64_gen-pvc-release-new: missing"
    press(page, "p")
    expect(panel.locator("h2")).to_have_text("amdgcn-gfx900-release-new")


def test_filters_narrow_every_section_and_survive_in_the_address(show):
    page = show()
    for query, shown in {
        "GFX900 driver=new": 6,
        "arch=gfx900 -tests/": 4,
        "sdot4": 6,
        "d7151017719d mode=debug": 2,
        "fixed": 2,
        "no-such-word": 0,
        "Blur": 10,
    }.items():
        page.fill("#query", query)
        expect(page.locator("#shown")).to_have_text(f"{shown} of 48 results")
        expect(page.locator(".square")).to_have_count(shown)
    expect(page.locator("#kernels tbody tr")).to_have_count(10)
    expect(page.locator("#failures")).to_have_count(0)

    page.fill("#query", "debug")
    page.click(".chip.failed")
    page.click(".square >> nth=0")
    page.reload()
    expect(page.locator("#shown")).to_have_text("2 of 48 results")
    expect(page.locator("#details h2")).to_have_text(FAILED)
    press(page, "Escape Escape")
    expect(page.locator(".square")).to_have_count(48)


def test_users_text_stays_text(show, awkward_result, awkward):
    page = show(awkward_result, "--title", awkward)
    press(page, "n")
    shown = awkward.partition(" \x1b")[0]
    for place in ("h1", "#notices", ".grid th", ".headline", "#kernels", "#details pre"):
        expect(page.locator(place).first).to_contain_text(shown)
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_the_contrast_that_wcag_asks_for(show, scheme):
    def luminance(colour):
        parts = (value / 255 for value in colour[:3])
        linear = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in parts)
        return sum(w * c for w, c in zip((0.2126, 0.7152, 0.0722), linear, strict=True)) + 0.05

    page = show(color_scheme=scheme)
    press(page, "n")
    pairs = [[*map(luminance, pair)] for pair in page.evaluate(COLOURS)]
    assert {text > ground for text, ground in pairs} == {scheme == "dark"}
    assert min(max(pair) / min(pair) for pair in pairs) >= 4.5


def test_a_narrow_page_does_not_scroll_sideways_and_shows_the_chosen_square(show):
    page = show(viewport={"width": 360, "height": 700})
    page.click(".square >> nth=12")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    square, panel = (page.locator(part).bounding_box() for part in ("[aria-current]", "#details"))
    assert 0 <= square["y"] <= panel["y"] - square["height"]


def test_without_scripts_the_page_has_the_terminals_text(show):
    page = show(java_script_enabled=False)
    assert "Cannot select: intrinsic" in page.inner_text("main")
    assert not page.is_visible("#query")


def test_a_report_of_nothing_but_a_gap_says_so(show):
    page = show("absent.json")
    expect(page.locator("#verdict")).to_have_text("✕ 1 result file missing")
    expect(page.locator("#notices")).to_have_text("Missing: absent.json does not exist")


def test_of_10000_results_a_screenful_is_drawn_with_the_failures_first(show, desk, monkeypatch):
    monkeypatch.setattr(data, "TEXT_BUDGET", 1000)
    tests = [desk.test(f"t{n:04}", cell) for n in range(2500) for cell in desk.cells]
    for test, signature in zip(tests[-3:], "aab", strict=True):
        log = test["cell"].ljust(400)
        test |= {"status": "failed", "failure": desk.failure(signature), "log_text": log}
    page = show(desk.write("r.json", tests))
    assert page.locator("*").count() < 1500
    expect(page.locator("tbody th").first).to_have_text("t2499")
    page.get_by_text("2,480 more rows").click()
    expect(page.locator("tbody tr")).to_have_count(40)
    page.fill("#query", "t1234")
    expect(page.locator(".square")).to_have_count(4)
    press(page, "Escape Enter")
    for log in ("nvptx-debug-new", "Left out to keep this page small", "nvptx-release-new"):
        press(page, "n")
        expect(page.locator("#details .listing pre")).to_contain_text(log)
