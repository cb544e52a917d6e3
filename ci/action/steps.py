"""The steps of action.yml that run a script: `steps.py prepare|install|toolchains|run`.

The first two come before offloadkit is installed, so this file uses only its command line. That
writes the annotations and the summary itself.
"""

import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
HOME = Path(os.environ["RUNNER_TEMP"], "offloadkit")
PROGRAM = HOME / "venv"
# Holds offloadkit alone, so that the job's own `python` stays what it was.
ON_PATH = HOME / "bin"
STAGES = HOME / "stages"
HISTORY = HOME / "history"
DOWNLOADS = HOME / "downloads"
COMMANDS = ("matrix", "build", "test", "report", "install")
MOST_REPRODUCERS = 10


def prepare():
    if sys.version_info < (3, 11):  # noqa: UP036
        refuse("offloadkit needs Python 3.11 or later as python3; add actions/setup-python")
    if (command := given("command").lower()) not in COMMANDS:
        refuse(f"the input `command` must be one of {', '.join(COMMANDS)}")
    job = digest(os.environ["GITHUB_JOB"], *arguments())
    name = re.sub(r"[^\w.+-]+", "-", given("name"), flags=re.ASCII)[:100]
    distinct = digest(job, given("name"), os.environ["JOB_INDEX"])[:8]
    installed = (ON_PATH / "offloadkit").exists()
    keeps_stages = switch("cache") and command in ("build", "test")
    set_outputs(
        {
            "command": command,
            "label": "-".join(filter(None, [command, name, distinct])),
            "installed": str(installed).lower(),
            "program": PROGRAM,
            "program-key": "" if installed else f"offloadkit-program-{program_digest()}",
            "stages": STAGES if keeps_stages else "",
            "stages-key": f"offloadkit-stages-{command}-{job}",
            "history": HISTORY,
            "history-key": f"offloadkit-history-{digest(os.environ['GITHUB_WORKFLOW'])}",
            "downloads": DOWNLOADS,
        }
    )


def program_digest():
    """Covers what the installed program is made of, and what it is tied to."""
    trees = [path for tree in ("cmake", "cxx", "python") for path in (SOURCE / tree).rglob("*")]
    files = [SOURCE / "CMakeLists.txt", SOURCE / "pyproject.toml", *sorted(trees)]
    files = [file for file in files if file.is_file() and "__pycache__" not in file.parts]
    return digest(
        *(part for file in files for part in (file.relative_to(SOURCE), file.read_bytes())),
        Path("/etc/os-release").read_bytes(),
        os.uname().machine,
        sys.version,
        sys.executable,
        PROGRAM,
        given("requirements"),
    )


def install():
    program, link = PROGRAM / "bin/offloadkit", ON_PATH / "offloadkit"
    pip = [PROGRAM / "bin/python", "-m", "pip", "install", "--quiet", *split("requirements")]
    if not program.exists():
        print("Compiling offloadkit, which takes a few minutes", flush=True)
        require(sys.executable, "-m", "venv", PROGRAM)
        require(*pip, SOURCE)
        set_outputs({"compiled": "true"})
    elif link.exists() and given("requirements"):
        # An earlier step of this job installed it, perhaps without them.
        require(*pip)
    if not link.exists():
        ON_PATH.mkdir()
        link.symlink_to(program)
        append("GITHUB_PATH", ON_PATH)


def toolchains():
    # Without --yes it shows the licences of what is missing, and finds no one to ask.
    consent = ["--yes"] if switch("accept-licences") else []
    # It would take no parts to mean all of them.
    if (parts := given("toolchains").split()) and offloadkit(
        "toolchain", "install", *consent, "--", *parts
    ):
        cure = "" if consent else "; read the licences above, then set `accept-licences: true`"
        refuse(f"the toolchains were not installed{cure}")


def run():
    command = os.environ["COMMAND"]
    folder = Path(tempfile.mkdtemp(dir=HOME))
    if command == "matrix":
        return list_jobs()
    return report(folder) if command == "report" else build_or_test(command, folder)


def list_jobs():
    times = ["--times", HISTORY] if HISTORY.is_dir() else []
    command = [ON_PATH / "offloadkit", "matrix", "--github", *times, *arguments()]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        return done.returncode
    if not done.stdout.startswith("{") or done.stdout.count("\n") != 1:
        refuse("`offloadkit matrix` printed no jobs; check the input `args`")
    set_outputs({"matrix": done.stdout.strip()})
    return 0


def build_or_test(command, folder):
    packs, keeps_stages = switch("reproducers"), switch("cache")
    if keeps_stages:
        os.environ["OFFLOADKIT_CACHE_DIR"] = str(STAGES)
    result = folder / f"{os.environ['LABEL']}.json"
    status = offloadkit(command, "--json", result, *arguments())
    if not result.exists():
        return status
    set_outputs({"result": result})
    document = json.loads(result.read_bytes())
    entries = document["cells" if command == "build" else "tests"]
    if packs:
        pack_reproducers(entries, folder / "reproducers")
    if keeps_stages:
        status = offloadkit("cache", "prune", "--size", given("cache-size")) or status
    # Whether the whole matrix has anything to build is for the report to judge.
    idle = document["left_out"] and all(entry["status"] == "unsupported" for entry in entries)
    return 0 if idle else status


def pack_reproducers(entries, folder):
    """One for each signature, in an archive, since an artifact's files lose their modes."""
    failed = [entry for entry in entries if entry["status"] == "failed" and entry["failure"]]
    distinct = {entry["failure"]["signature"]: entry for entry in failed}
    folder.mkdir()
    for signature, entry in [*distinct.items()][:MOST_REPRODUCERS]:
        bug = folder / f"bug-{signature}"
        if entry.get("failed_output"):
            build_folder = Path(entry["folder"]).parent
            offloadkit("repro", entry["id"], "--build-dir", build_folder, "-o", bug, quietly=True)
        elif entry.get("log"):
            test_folder = Path(entry["log"]).parent
            offloadkit("repro", "--last", "--build-dir", test_folder, "-o", bug, quietly=True)
        if not bug.exists() and entry["log_text"]:
            bug.mkdir()
            (bug / "failure.log").write_text(entry["log_text"], "utf-8", "replace")
    if bugs := sorted(folder.iterdir()):
        with tarfile.open(archive := folder.with_suffix(".tar.gz"), "w:gz") as tar:
            for bug in bugs:
                tar.add(bug, bug.name)
        set_outputs({"reproducers": archive})


def report(folder):
    if not any(DOWNLOADS.glob("*.json")):
        refuse("no job of this run uploaded a result; see why they failed, or add them to `needs`")
    files = ["--html", folder / "report.html", "--junit", folder / "junit.xml"]
    earlier = ["--baseline", HISTORY] if HISTORY.is_dir() else []
    status = offloadkit("report", DOWNLOADS, *files, *earlier, *arguments())
    if (folder / "report.html").exists():
        shutil.rmtree(HISTORY, ignore_errors=True)
        DOWNLOADS.rename(HISTORY)
        set_outputs({"report": folder})
    return status


def offloadkit(*words, quietly=False):
    command = [ON_PATH / "offloadkit", *words]
    # The programs that `requirements` brought, such as cmake. The job's own come first.
    env = os.environ | {"PATH": f"{os.environ['PATH']}:{PROGRAM / 'bin'}"}
    done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=quietly)
    return done.returncode


def require(*command):
    if subprocess.run(command).returncode:
        refuse("offloadkit was not installed; it needs g++, Python's venv and a network")


def given(name):
    return os.environ[f"INPUT_{name.upper().replace('-', '_')}"].strip()


def switch(name):
    if (word := given(name).lower()) not in ("true", "false"):
        refuse(f"the input `{name}` must be true or false")
    return word == "true"


def split(name):
    try:
        return shlex.split(given(name))
    except ValueError:
        refuse(f"the input `{name}` has an open quote, or ends in a backslash")


def arguments():
    words = split("args")
    options = words[: words.index("--")] if "--" in words else words
    if any(word.partition("=")[0] == "--json" for word in options):
        refuse("leave --json out of `args`; the output `result` names the file")
    return words


def digest(*parts):
    return hashlib.sha256(repr(parts).encode(errors="replace")).hexdigest()[:24]


def set_outputs(values):
    for name, value in values.items():
        append("GITHUB_OUTPUT", f"{name}={value}")


def append(variable, line):
    with Path(os.environ[variable]).open("a", encoding="utf-8") as file:
        print(line, file=file)


def refuse(message):
    """`message` never quotes an input."""
    print(f"::error title=offloadkit::{message}")
    sys.exit(2)


if __name__ == "__main__":
    steps = {"prepare": prepare, "install": install, "toolchains": toolchains, "run": run}
    sys.exit(steps[sys.argv[1]]())
