"""Markdown, JUnit and the terminal's text, as their readers parse them."""

import re
from xml.etree import ElementTree

from markdown_it import MarkdownIt


def rendered(desk, *arguments):
    text = desk.report(*arguments, "--markdown", "-").text
    html = MarkdownIt("commonmark").enable("table").render(text)
    return ElementTree.fromstring(f"<body>{html}</body>")


def texts(parent, path):
    return ["".join(element.itertext()) for element in parent.iterfind(path)]


def test_markdown_has_the_grid_the_changes_the_failures_and_the_sizes(desk):
    body = rendered(
        desk, desk.samples / "shards", "--baseline", desk.samples / "earlier-build.json"
    )
    assert texts(body, "h2")[0].startswith("✕ offloadkit: 6 failed, 1 missing")
    grid = body.find("table")
    assert texts(grid, "thead/tr/th")[1:] == [
        "debug old",
        "debug new",
        "release old",
        "release new",
    ]
    assert texts(grid, "tbody/tr[4]/td") == [
        *("spir64_gen:pvc", "✓ passed", "≈ xfailed", "✓ passed", "? missing")
    ]
    assert texts(body, "h3")[:3] == ["Newly failing: 6", "Fixed: 2", "Grew: 14"]
    command, log, sizes = body.iterfind("details")
    assert texts(command, "pre")[0].startswith("cd /project && /toolchains/")
    assert "LLVM ERROR: Cannot select" in texts(log, "pre")[0]
    assert texts(sizes, "table/tbody/tr[7]/td")[:4] == [
        *("amdgcn-gfx90a-release-old", "7.0 KiB", "11", "18")
    ]


def test_users_text_is_only_ever_code_in_markdown(desk, awkward_result, awkward):
    desk.write("old.json", [desk.test("t", "a-b-c")])
    body = rendered(desk, awkward_result, "--baseline", "old.json", "--title", awkward)
    assert {element.tag for element in body.iter()}.isdisjoint({"img", "a", "h1", "script"})
    assert "a|b ``` `c` **d**" in texts(body, "table/tbody/tr/td/code")[0]
    for code in body.iter("code"):
        code.text = ""
    assert not re.search("@g|7 \\* 7|heading", "".join(body.itertext()))


def test_a_large_run_fits_a_step_summary_and_a_terminal_with_its_failures_first(desk):
    fields = {"log_text": "é" * 32_000, "command": "c" * 9_000}
    tests = [
        desk.test("t", f"x{n}-debug-old", "failed", failure=desk.failure(str(n)), **fields)
        for n in range(150)
    ]
    passing = [desk.test("t", f"a{n}-debug-old") for n in range(150)]
    text = desk.report(desk.write("r.json", passing + tests), "--markdown", "-").text
    assert len(text.encode()) < 1 << 20
    assert "| `x99` | **✕ 1 failed** |" in text
    assert "and 200 more rows" in text
    assert text.endswith("`offloadkit report --html` shows it.\n")
    text = desk.report("r.json").text
    assert "\nx49    1 failed\n\nand 250 more rows" in text


def test_junit_has_errors_for_what_is_missing_and_skips_what_was_only_built(desk):
    root = ElementTree.fromstring(desk.report(desk.samples / "shards", "x", "--junit", "-").text)
    counts = [root.get(name) for name in ("tests", "failures", "errors", "skipped")]
    assert counts == ["49", "6", "2", "31"]
    assert [len(root.findall(f".//{tag}")) for tag in ("failure", "error")] == [6, 2]
    case = root.find("testsuite[@name='amdgcn-gfx900-debug-old']/testcase")
    assert case.get("name") == "build libfilters.so"
    assert case.find("failure").get("type") == "fatal-error"
    assert "LLVM ERROR: Cannot select" in case.find("failure").text


def test_junit_of_a_run_in_which_nothing_was_built_is_no_success(desk):
    desk.write("r.json", [desk.cell("a-b-c", "unsupported")])
    assert ElementTree.fromstring(desk.report("r.json", "--junit", "-").text).get("errors") == "1"


def test_users_text_breaks_neither_xml_nor_a_terminal_and_stays_whole_in_json(
    desk, awkward_result, awkward
):
    root = ElementTree.fromstring(desk.report(awkward_result, "--junit", "-").text)
    assert root.find(".//failure").text.startswith(awkward.partition("\x1b")[0])
    outcome = desk.report(awkward_result)
    assert "{{ 7 * 7 }}" in outcome.text
    assert not re.search("[\x1b\x07\r]", outcome.text)
    assert outcome.document["cells"][0]["id"] == awkward


def test_a_grid_that_is_too_wide_for_a_terminal_is_listed(desk):
    tests = [desk.test(s, cell, s) for cell in desk.cells for s in ("passed", "unsupported")]
    text = desk.report(desk.write("r.json", tests)).text
    assert "\nnvptx release new  1 passed, 1 unsupported\n" in text
    assert max(map(len, text.splitlines())) <= 80
