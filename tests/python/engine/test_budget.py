"""Stages that run together fit the cores and the memory."""

from itertools import accumulate


def most_at_once(workspace):
    log = workspace.root / "log"
    steps = [1 if line == "start" else -1 for line in log.read_text().split()]
    log.unlink()
    return max(accumulate(steps))


def write_parts(workspace, orders, count=4):
    workspace.sources = [f"part{number}.cpp" for number in range(count)]
    for source in workspace.sources:
        workspace.write(source, f"{source}\n{orders}\n")


def test_no_more_stages_run_than_there_are_jobs(fake):
    write_parts(fake, "log log\nnap 0.2", count=6)
    fake.settings = {"jobs": 2}
    fake.build()
    assert most_at_once(fake) <= 2


def test_as_many_stages_run_as_there_are_jobs(fake):
    write_parts(fake, "", count=3)
    for number, source in enumerate(fake.sources):
        fake.write(source, f"touch {number}\nawait 0\nawait 1\nawait 2\n")
    fake.settings = {"jobs": 3, "time_limit": 60}
    assert all(record.ok for record in fake.build())


def test_a_stage_that_waits_for_its_twin_leaves_its_core_to_another(fake):
    fake.write("main.cpp", "touch begun\nawait other\n")
    first = fake.start_build()
    fake.await_file("begun")
    fake.sources = ["main.cpp", "other.cpp"]
    fake.write("other.cpp", "touch other\n")
    fake.settings = {"jobs": 1}
    assert all(record.ok for record in fake.build("second-folder"))
    assert first.wait() == 0


def test_recorded_peaks_keep_stages_apart(fake, monkeypatch):
    fake.settings = {"jobs": 4}
    write_parts(fake, "hold 300")
    assert all(record.peak_memory >= 300 << 20 for record in fake.build()[:4])
    monkeypatch.setenv("OFFLOADKIT_MEMORY", "600M")
    write_parts(fake, "log log\nhold 300\nnap 0.2")
    fake.build()
    assert most_at_once(fake) == 1


def test_processes_share_the_budget_of_memory(fake, monkeypatch):
    write_parts(fake, "hold 300", count=1)
    fake.build()
    monkeypatch.setenv("OFFLOADKIT_MEMORY", "600M")
    builds = []
    for number in range(3):
        fake.sources = [f"own{number}.cpp"]
        fake.write(fake.sources[0], "log log\nhold 300\nnap 0.4\n")
        builds.append(fake.start_build(f"folder-{number}"))
    assert [build.wait() for build in builds] == [0, 0, 0]
    assert most_at_once(fake) == 1


def test_a_stage_larger_than_the_budget_still_runs(fake, monkeypatch):
    monkeypatch.setenv("OFFLOADKIT_MEMORY", "1M")
    for turn in range(2):
        write_parts(fake, f"hold 20\n{turn}")
        assert all(record.ok for record in fake.build())


def test_a_stage_killed_beside_others_is_tried_again_alone(fake):
    fake.sources = ["hungry.cpp", "other.cpp"]
    fake.write("hungry.cpp", "await begun\ndie-unless killed\nlog log\n")
    fake.write("other.cpp", "log log\ntouch begun\nawait killed\nnap 0.5\n")
    fake.settings = {"jobs": 2}
    hungry, _, link = fake.build()
    assert link.ok
    assert "tried again alone" in hungry.children[0].reason
    assert most_at_once(fake) == 1


def test_a_stage_killed_when_alone_has_failed(fake):
    fake.write("main.cpp", "die-unless killed\n")
    assert fake.build()[0].culprit.out_of_memory


def test_a_stage_past_its_time_limit_is_stopped_and_not_remembered(fake):
    fake.write("main.cpp", "begin-output\nawait go\n")
    fake.settings = {"time_limit": 0.3}
    failed = fake.build()[0]
    assert (failed.culprit.timed_out, failed.culprit.out_of_memory) == (True, False)
    assert fake.files() == {}
    fake.write("go", "")
    fake.settings = {}
    assert fake.check()[0].ok
