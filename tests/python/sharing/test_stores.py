"""Folders and S3: sharing through them, and what a bad one costs."""

import json
import os
import shutil
import stat
import sys
import threading
import time

import psutil
import pytest

from offloadkit.sharing import stores
from offloadkit.sharing.transfers import Transfers
from offloadkit.toolchains.prefix import toolchain_folder

STORE = "OFFLOADKIT_SHARED_CACHE"


def files(store, pattern="*.*"):
    return {path: path.read_bytes() for path in store.glob(f"*/{pattern}")}


def test_make_shares_through_one_carrier_which_ends_with_it(machines, wait_until):
    first, second, _ = machines
    first.put_beside_launcher(f'echo start >> starts; exec "{shutil.which("offloadkit")}" "$@"')
    assert first.make() == second.make() == []
    assert (first.statistics().shared.sent, second.statistics().stages_run) == (7, 0)
    assert (first.checkout / "all.so").read_bytes() == (second.checkout / "all.so").read_bytes()
    assert (first.checkout / "starts").read_text() == "start\n"
    wait_until(lambda: not first.carriers() + second.carriers(), "a carrier outlived its build")


def test_a_local_hit_asks_nobody(machines):
    machine = machines[0]
    machine.compile()
    machine.env[STORE] += "-other"
    machine.put_beside_launcher("touch started")
    assert machine.compile() == 0
    assert not (machine.checkout / "started").exists()


def test_a_read_only_store_is_read_and_left_as_it_is(machines, store):
    first, second, _ = machines
    first.compile()
    before = files(store)
    second.env[f"{STORE}_READ_ONLY"] = "1"
    assert (second.compile(), second.compile("-O1")) == (0, 1)
    assert files(store) == before


def test_the_cache_command_shows_the_stores_part(machines, store):
    first, second, _ = machines
    first.compile()
    second.compile()
    second.compile("-O1")
    assert f"shared  {store}: it answers" in second.run("offloadkit", "cache", "--json", "out.json")
    shared = json.loads((second.checkout / "out.json").read_text())["shared"]
    assert [shared[name] for name in ("fetched", "missed", "sent", "trouble")] == [1, 1, 1, None]


def test_others_can_add_to_a_teams_folder_whatever_the_umask(machines, store):
    store.mkdir()
    store.chmod(0o2770)
    machines[0].run(
        "sh", "-c", 'umask 077; offloadkit-launch "$0" -Iinclude -c main.cpp', machines[0].compiler
    )
    modes = {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in store.rglob("*")}
    assert modes == {(True, 0o2770), (False, 0o660)}


@pytest.mark.parametrize("pattern", ["*.results", "*.parcel"])
@pytest.mark.parametrize("damage", ["flipped", "swapped", "emptied"])
def test_a_bad_entry_is_a_miss_and_is_mended(machines, store, pattern, damage):
    first, second, third = machines
    other = b""
    if damage == "swapped":
        first.compile("-O1")
        (other,) = files(store, pattern).values()
        shutil.rmtree(store)
    first.compile()
    ((path, good),) = files(store, pattern).items()
    middle = len(good) // 2
    flipped = good[:middle] + bytes([good[middle] ^ 1]) + good[middle + 1 :]
    path.write_bytes(flipped if damage == "flipped" else other)
    assert (second.compile(), third.compile()) == (1, 0)


def test_writers_at_once_leave_a_store_that_serves(machines):
    first, second, third = machines
    threads = [threading.Thread(target=machine.make) for machine in (first, second)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert third.make() == []
    assert third.statistics().stages_run == 0


def test_a_hanging_folder_costs_one_message(machines, store):
    first, second, _ = machines
    first.make()
    for path in files(store):
        path.unlink()
        os.mkfifo(path)
    second.env[f"{STORE}_TIMEOUT"] = "0.2"
    (message,) = second.make()
    assert f"{store} is not used any further: it is 0.2 s late" in message


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({STORE: "/dev/null/store"}, "Not a directory"),
        ({f"{STORE}_READ_ONLY": "1"}, "No such file"),
        (
            {STORE: "nonsense://me:hunter2@host/x"},
            "nonsense://host is not used any further: fsspec",
        ),
        ({STORE: "me:hunter2@host/x"}, "neither a folder nor a URL"),
        ({STORE: "memory://x", f"{STORE}_OPTIONS": "{secret: hunter2}"}, "not a JSON object"),
    ],
)
def test_an_unusable_store_costs_one_message_that_names_the_cause(machines, variables, cause):
    machines[0].env |= variables
    (message,) = machines[0].make()
    assert cause in message
    assert "hunter2" not in message


def test_a_carrier_that_cannot_start_costs_one_message(machines):
    machine = machines[0]
    machine.put_beside_launcher("exit 1")
    (message,) = machine.make()
    assert "did not start" in message


def test_a_store_that_is_always_a_little_late_is_given_up():
    class Slow:
        def get(self, name):
            time.sleep(0.4)
            return b"data"

    transfers = Transfers("slow", Slow, patience=0.3)
    answers = [transfers.get("name", 0) for _ in range(1000)]
    assert answers.count(b"data") <= 2
    assert "late" in transfers.trouble


def test_reading_goes_on_after_an_upload_is_refused():
    class Locked:
        def get(self, name):
            return b"data"

        def put(self, name, data):
            raise PermissionError("the key hunter2 may not write")

    transfers = Transfers("locked", Locked, patience=60)
    assert transfers.put([("name", b"data")])
    transfers.finish()
    assert transfers.trouble == "the shared cache locked takes no uploads: PermissionError"
    assert (transfers.get("name", 0), transfers.put([])) == (b"data", False)


@pytest.mark.parametrize(
    ("location", "name"),
    [
        ("s3://bucket/secret", "s3://bucket"),
        ("sftp://me:p@ss@host:22/x", "sftp://host:22"),
        ("https://host?token=secret", "https://host"),
        ("sftp://me:12/34@host/x", "sftp://..."),
        ("sftp://secret#1@host/x", "sftp://..."),
    ],
)
def test_no_part_of_a_url_that_may_be_secret_is_shown(location, name):
    assert stores.public_name(location) == name


def test_without_the_extra_the_message_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "fsspec", None)
    with pytest.raises(stores.Unusable, match=r"offloadkit\[s3\]"):
        stores.prepare("s3://bucket", "")()


def test_a_server_that_never_answers_costs_one_message(machines, silent_server):
    machines[0].env |= {**silent_server, STORE: "s3://cache/x", f"{STORE}_TIMEOUT": "2"}
    (message,) = machines[0].make()
    assert "s3://cache is not used any further: it is 2 s late" in message


def test_s3_serves_make_and_tests_and_no_secret_shows(machines, s3):
    first, second, third = machines
    secret = s3["AWS_SECRET_ACCESS_KEY"]
    options = json.loads(s3[f"{STORE}_OPTIONS"]) | {
        "key": s3["AWS_ACCESS_KEY_ID"],
        "secret": secret,
    }
    for machine in machines:
        machine.env |= {**s3, STORE: "s3://cache/team", f"{STORE}_TIMEOUT": "120"}
        machine.env["OFFLOADKIT_TOOLCHAIN_DIR"] = str(toolchain_folder())
    assert first.make() == second.make() == []
    assert second.statistics().stages_run == 0

    third.env["AWS_SECRET_ACCESS_KEY"] = "hunter2"
    (message,) = third.make()
    assert message.endswith("s3://cache is not used any further: PermissionError")

    for machine in (first, second):
        machine.env[f"{STORE}_OPTIONS"] = json.dumps(options)
        lines = f"// RUN: cp %s a.cpp && offloadkit-launch {machine.compiler} -c a.cpp\n"
        machine.write("tests/one.cpp", lines + "// RUN: env && false\n")
        process = machine.start(
            "offloadkit", "test", "tests", "--targets=spir64", "--json=out.json"
        )
        while process.poll() is None:
            assert secret not in str([p.info for p in psutil.process_iter(["cmdline"])])
            time.sleep(0.2)
        printed = "".join(process.communicate())
        assert f"{STORE}_CARRIER=" in printed + (machine.checkout / "out.json").read_text()
        assert secret not in printed
        written = (path for path in machine.top.rglob("*") if path.is_file())
        assert [path for path in written if secret.encode() in path.read_bytes()] == []
    assert second.statistics().stages_run == 0
    assert second.statistics().shared.fetched == 8


def test_pytests_workers_share_one_carrier_and_one_message(machines):
    machine = machines[0]
    machine.env |= {STORE: "nonsense://x", "OFFLOADKIT_TOOLCHAIN_DIR": str(toolchain_folder())}
    machine.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    machine.write("test_it.py", 'def test_it(offload):\n    offload.build("a.cpp", shared=True)\n')
    machine.write("a.cpp", "int one;\n")
    plugins = ("-p", "offloadkit.testing.pytest_plugin", "-p", "xdist.plugin", "-n", "2")
    matrix = ("--offload-targets=spir64", "--offload-modes=debug,release")
    printed = machine.run(sys.executable, "-m", "pytest", *plugins, *matrix)
    assert (printed.count("2 passed"), printed.count("offloadkit: warning")) == (1, 1)
