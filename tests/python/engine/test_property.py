"""Random sequences of edits, flag changes and faults give what the plain driver gives.

A seed fixes a sequence. `pytest -m long tests/python/engine/test_property.py` runs many more.
"""

import random
import shutil
import time

import pytest

from offloadkit import _core

SOURCE = """#include "rate.hpp"
#if __has_include("extra.hpp")
#include "extra.hpp"
#else
#define EXTRA 0
#endif
#ifndef LEVEL
#define LEVEL 0
#endif
#ifdef SYCL_LANGUAGE_VERSION
template <class Name, class Body> [[clang::sycl_kernel]] void launch(const Body &body) { body(); }
#define KERNEL(name, body) launch<class name>([=] { body; })
#else
#define KERNEL(name, body) body
#endif
void %s(int *value) { KERNEL(%sKernel, *value = *value * RATE + EXTRA + LEVEL + %d); }
const char *%s_file() { return __FILE__ + %d; }
%s
"""
FLAGS = ["-O1", "-DLEVEL=1", "-DLEVEL=2", "-Wall", "-Werror", "-MD", "-fno-exceptions"]


class Sequence:
    """Each method whose name starts with `step` is one thing that can happen between builds."""

    def __init__(self, project, cache, seed, flags):
        self.project, self.cache, self.flags = project, cache, flags
        self.dice = random.Random(seed)
        self.folder = "first-folder"
        self.fixed_flags = list(project.flags)

    def run(self, length):
        project = self.project
        for name in ("first-folder", "second-folder", "shadow", "path"):
            shutil.rmtree(project.root / name, ignore_errors=True)
        (project.root / "include/extra.hpp").unlink(missing_ok=True)
        project.write("include/rate.hpp", "#define RATE 1\n")
        project.env.pop("CPATH", None)
        for source in project.sources:
            self.write_source(source, "")
        steps = [getattr(self, name) for name in dir(self) if name.startswith("step")]
        history = []
        try:
            project.build()
            for _ in range(length):
                for step in self.dice.choices(steps, k=self.dice.randint(1, 3)):
                    history.append(step.__name__)
                    step()
                project.check(self.folder)
        except AssertionError as error:
            error.add_note(" ".join(history))
            raise
        finally:
            project.flags = self.fixed_flags

    def digit(self):
        return self.dice.randrange(3)

    def write_source(self, source, ending):
        name = source.removesuffix(".cpp")
        self.project.write(source, SOURCE % (name, name, self.digit(), name, self.digit(), ending))

    def toggle(self, name, text):
        path = self.project.root / name
        path.unlink() if path.exists() else self.project.write(name, text)

    def any_file(self, folder):
        files = sorted(path for path in folder.rglob("*") if path.is_file())
        # One draw whatever the number of files, so that a seed always gives the same steps.
        position = self.dice.random()
        return files[int(position * len(files))] if files else None

    def step_edit_source(self):
        ending = self.dice.choice(["", "", "", "static int unused;", '#warning "w"', "broken"])
        self.write_source(self.dice.choice(self.project.sources), ending)

    def step_forge_header(self):
        self.project.forge("include/rate.hpp", f"#define RATE {self.digit()}\n")

    def step_touch_header(self):
        (self.project.root / "include/rate.hpp").touch()

    def step_toggle_shadow(self):
        self.toggle("shadow/rate.hpp", f"#define RATE {self.digit() + 3}\n")

    def step_toggle_extra(self):
        self.toggle(
            self.dice.choice(["include", "path"]) + "/extra.hpp", f"#define EXTRA {self.digit()}\n"
        )

    def step_toggle_cpath(self):
        if not self.project.env.pop("CPATH", None):
            self.project.env["CPATH"] = "path"

    def step_change_flags(self):
        self.project.flags = self.fixed_flags + self.dice.sample(self.flags, self.digit())
        # As any build tool does, the engine leaves side outputs that are no longer asked for.
        self.litter("*.d", "*.dwo")

    def step_switch_folder(self):
        self.folder = "second-folder" if self.folder == "first-folder" else "first-folder"

    def step_delete_folder(self):
        shutil.rmtree(self.project.root / self.folder, ignore_errors=True)

    def step_spoil_output(self):
        if path := self.any_file(self.project.root / self.folder):
            path.write_bytes(path.read_bytes()[:-1] + b"?")

    def step_damage_cache(self):
        for _ in range(10):
            if path := self.any_file(self.cache):
                path.write_bytes(path.read_bytes()[:-1])

    def step_evict(self):
        _core.prune_cache(int(_core.cache_statistics().size * self.dice.uniform(0.7, 1)))

    def step_interrupt(self):
        def stop(position, record):
            time.sleep(pause)
            raise KeyboardInterrupt

        pause = self.dice.uniform(0, 0.05)
        try:
            self.project.build(self.folder, stop)
        except KeyboardInterrupt:
            return

    def step_kill(self):
        build = self.project.start_build(self.folder)
        time.sleep(self.dice.uniform(0.01, 0.1))
        build.kill()
        build.wait()
        self.project.await_no_process()
        self.litter("*.tmp*", "*.part*")

    def litter(self, *patterns):
        for pattern in patterns:
            for path in self.project.root.glob(f"*-folder/{pattern}"):
                path.unlink()


def batches(count, size):
    """The first batch is for CI."""
    marks = [()] + [pytest.mark.long] * (count // size)
    return [
        pytest.param(range(start, start + size), id=f"seeds{start}", marks=mark)
        for start, mark in zip(range(0, count + size, size), marks, strict=True)
    ]


@pytest.mark.parametrize("seeds", batches(1000, 10))
def test_clang(project, own_cache, seeds):
    project.sources = ["main.cpp", "other.cpp"]
    project.link_flags += ["-fuse-ld=bfd"]
    for seed in seeds:
        Sequence(project, own_cache, seed, [*FLAGS, "-g", "-gsplit-dwarf"]).run(length=4)


@pytest.mark.parametrize("seeds", batches(50, 2))
def test_sycl(sycl, own_cache, seeds):
    for seed in seeds:
        project = sycl(["nvptx", "amdgcn", "spir64_gen"][seed % 3], ["old", "new"][seed % 2])
        project.settings = {"exact": seed % 5 == 0}
        Sequence(project, own_cache, seed, FLAGS).run(length=4)
