"""Every Python block of the manual runs, in a copy of `folder`.

A block that needs a file gets it there. One that continues from names which its page only
describes gets them from `given`.
"""

import ast
import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import offloadkit
from offloadkit import Matrix, Project, _core
from offloadkit.config import Overrides, expand
from offloadkit.toolchains import parse_target


@pytest.fixture(scope="module")
def folder(tmp_path_factory, toolchain):
    folder = tmp_path_factory.mktemp("manual")
    shutil.copytree(Path(__file__).with_name("folder"), folder, dirs_exist_ok=True)
    invocation = toolchain.invocation([parse_target("nvptx")], "old")
    for flags in ("-o app", "-O0 -o other", "-fsycl-device-only -o a.bc"):
        argv = [str(toolchain.compiler), *invocation.link_flags, "saxpy.cpp", *flags.split()]
        assert _core.run(argv, folder, invocation.env, _core.Settings()).ok
    (folder / "build.log").write_text("ptxas fatal   : Unresolved extern function 'rate'\n")
    return folder


@pytest.fixture
def given(folder, toolchain, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PATH", str(toolchain.compiler.parent), prepend=os.pathsep)
    settings = offloadkit.Settings()
    failing = [str(toolchain.compiler), "-c", "main.cpp", "-Dmain=1"]
    return {
        "Matrix": Matrix,
        "Project": Project,
        "Path": Path,
        "project": Project(Matrix(axes={"tile": [16], "sanitizer": ["none", "address"]})),
        "record": _core.run(failing, folder, {}, settings),
        "env": {},
        "settings": settings,
        "config": SimpleNamespace(suffixes=[], excludes=[], recursiveExpansionLimit=None),
        "lit_config": SimpleNamespace(params={}),
    }


@pytest.mark.filterwarnings("ignore:Unknown pytest.mark.offload")
def test_block_runs(python, given, folder):
    exec(python, given)
    # What depends on the cell is only evaluated for one.
    if artifacts := given["project"].artifacts.values():
        for cell in expand(given["project"], Overrides(), portable=True):
            for artifact in artifacts:
                assert artifact.sources(cell)
                artifact.recipe.defines(cell), artifact.recipe.flags(cell)
    if any(name.startswith("test_") for name in given):
        (folder / "test_it.py").write_text(python)
        # A checkout that is merely on the path has no entry point to register the plugin.
        installed = any(importlib.metadata.distributions(name="offloadkit"))
        plugin = () if installed else ("-p", "offloadkit.testing.pytest_plugin")
        command = [sys.executable, "-m", "pytest", *plugin, "--offload-targets=nvptx", "test_it.py"]
        subprocess.run(command, check=True)


def test_the_public_names_exist_and_the_examples_import_no_others(pages):
    (page,) = (page for page in pages if page.path.name == "python.md")
    rows = re.findall(r"^\| `(offloadkit[\w.]*)` \| (.*?) \|", page.path.read_text(), re.MULTILINE)
    public = {(module, name) for module, names in rows for name in re.findall(r"\w+", names)}
    assert {name for module, name in public if module == "offloadkit"} == set(offloadkit.__all__)
    for module, name in public:
        assert getattr(importlib.import_module(module), name).__doc__, name
    blocks = (block.content for page in pages for block in page.blocks("python"))
    imported = {
        (node.module, alias.name)
        for node in (node for block in blocks for node in ast.walk(ast.parse(block)))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("offloadkit")
        for alias in node.names
    }
    assert imported <= public
