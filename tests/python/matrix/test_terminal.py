"""How builds, plans and the cache are shown."""

import contextlib
import json
import os
import pty
import re

import pytest

from offloadkit.report.style import duration, size
from offloadkit.report.warnings import Warnings

BUILD = ("build", "main.cpp", "--targets", "spir64", "--drivers", "old")
COLOUR = re.compile(r"\x1b\[3\dm")


@pytest.fixture(autouse=True)
def source(workspace):
    workspace.write({"main.cpp": "int main() {}"})


def on_terminal(workspace, *arguments, **env):
    screen, terminal = pty.openpty()
    env = {"TERM": "xterm", "NO_COLOR": ""} | env
    shown = b""
    with workspace.start(*arguments, env=env, stdout=terminal, stderr=terminal):
        os.close(terminal)
        with contextlib.suppress(OSError):  # A terminal ends with an error, not with b"".
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    return shown.decode()


def test_a_pipe_gets_plain_lines_within_80_columns(workspace):
    text = workspace.offloadkit(*BUILD).stdout
    assert "spir64-release-old: link main (" in text
    assert re.search(r"^spir64-release-old +passed +\d+ +\d+ +main$", text, re.MULTILINE)
    assert "\x1b" not in text
    assert max(map(len, text.splitlines())) <= 80


def test_a_terminal_gets_progress_and_colour_unless_it_declines_colour(workspace):
    text = on_terminal(workspace, *BUILD)
    assert "commands done" in text
    assert COLOUR.search(text)
    text = on_terminal(workspace, *BUILD, "--build-dir", "other", NO_COLOR="1")
    assert "commands done" in text
    assert not COLOUR.search(text)


def test_a_build_with_nothing_to_do_loads_no_heavy_module(workspace):
    on_terminal(workspace, *BUILD)
    text = on_terminal(workspace, *BUILD, PYTHONPROFILEIMPORTTIME="1")
    modules = set(re.findall(r"\| +([\w.]+)\r", text))
    assert "offloadkit.build" in modules
    assert not modules & {"rich", "rattler", "asyncio", "offloadkit.debug"}


def test_a_closed_pipe_ends_the_command_quietly(workspace):
    reader, writer = os.pipe()
    os.close(reader)
    with workspace.start("cache", stdout=writer) as process:
        os.close(writer)
        assert process.communicate()[1] == ""
    assert process.returncode == 141


def test_plan_lists_the_stages_of_compiles_and_links_and_writes_nothing(workspace):
    done = workspace.offloadkit("plan", "main.cpp", "--targets=nvptx", "--drivers=old", "--json=-")
    assert re.search(r"device-assemble +ptxas, for each image", done.stderr)
    (cell,) = json.loads(done.stdout)["cells"]
    compiling, linking = ({s["kind"] for s in command["stages"]} for command in cell["commands"])
    assert {"device-compile", "host-compile"} <= compiling
    assert {"device-link", "post-link", "device-codegen", "host-link"} <= linking
    assert "offloadkit-plan-" not in done.stdout
    assert [file.name for file in workspace.folder.iterdir()] == ["main.cpp"]


def test_the_cache_is_counted_pruned_and_cleared(workspace):
    env = {"OFFLOADKIT_CACHE_DIR": str(workspace.folder / "cache")}

    def cache(*arguments):
        return json.loads(workspace.offloadkit("cache", *arguments, "--json", "-", env=env).stdout)

    stages = workspace.build(*BUILD[1:], env=env).document["stages"]
    full = cache()
    assert (full["folder"], full["stages_run"]) == (env["OFFLOADKIT_CACHE_DIR"], stages["run"])
    assert cache("prune", "--size", full["size"] // 2)["size"] <= full["size"] // 2
    assert cache("clear")["size"] == 0


def test_a_warning_keeps_its_context_and_is_told_from_others_in_the_same_output():
    first = """In file included from a.cpp:1:
a.hpp:2:5: warning: 'f' is deprecated
    2 | f(); // warning: twice
      | ^
In file included from a.cpp:1:
b.hpp:1:1: note: marked here"""
    second = "ld: warning: {}/a.o: missing .note.GNU-stack section"
    warnings = Warnings()
    assert warnings.unseen(f"{first}\n1 warning generated.\n{first}\n", "/one") == first
    both = f"{first}\n{second.format('/two')}"
    assert warnings.unseen(both, "/two") == second.format("/two")
    assert warnings.unseen(second.format("/three"), "/three") == ""
    third = "fatbinary warning : option 'image' has been deprecated"
    assert warnings.unseen(f"{third}\nBuild succeeded.\n" * 3, "/one") == third


def test_quantities_take_a_unit_that_suits_them():
    assert [*map(duration, (0.04, 59.96, 3725))] == ["0.0 s", "1 min 0 s", "1 h 2 min"]
    assert [*map(size, (1023, 1536, 5 << 30))] == ["1023 B", "1.5 KiB", "5.0 GiB"]
