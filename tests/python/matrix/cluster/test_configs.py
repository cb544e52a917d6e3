"""Clusters that a config hands over, among them dask-jobqueue's on a stand-in batch system."""

import os

import psutil
import pytest

BATCH = """
def cluster():
    from dask_jobqueue import {kind}Cluster
    cluster = {kind}Cluster(
        cores=1, memory="4GB", nanny=False, local_directory="dask",
        worker_extra_args=["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"],
    )
    cluster.{start}
    return cluster
project.cluster(cluster)
"""


@pytest.fixture
def batch_system(workspace):
    """Submitting runs the job's script here, and its id is that of its process group."""
    submit = (
        '#!/bin/sh\ncp "$1" job.sh\nsetsid bash job.sh </dev/null >job.log 2>&1 &\n'
        "echo $! | tee -a submitted\n"
    )
    cancel = '#!/bin/bash\necho "$1" >>cancelled\nkill -9 -- "-$1"\n'
    for name, text in {"sbatch": submit, "qsub": submit, "scancel": cancel, "qdel": cancel}.items():
        workspace.write({f"bin/{name}": text})
        (workspace.folder / "bin" / name).chmod(0o755)
    host = "{'host': '127.0.0.1'}"
    return {
        "PATH": f"{workspace.folder / 'bin'}:{os.environ['PATH']}",
        "DASK_JOBQUEUE__SLURM__SCHEDULER_OPTIONS": host,
        "DASK_JOBQUEUE__PBS__SCHEDULER_OPTIONS": host,
    }


@pytest.mark.parametrize(
    ("kind", "start", "directive"),
    [
        ("SLURM", "scale(jobs=1)", "#SBATCH"),
        pytest.param("PBS", "adapt(maximum_jobs=1)", "#PBS", marks=pytest.mark.long),
    ],
)
def test_a_batch_systems_jobs_are_submitted_used_and_cancelled(
    faked, pair, batch_system, tmp_path, kind, start, directive
):
    started, gate = tmp_path / "started", tmp_path / "gate"
    workspace = faked([f"touch {started}\nawait {gate}"], more=BATCH.format(kind=kind, start=start))
    client = workspace.start("build", "--worker-wait", "2m", env=batch_system)
    pair.eventually(started.exists)
    job = psutil.Process(int((tmp_path / "submitted").read_text()))
    assert pair.listening_hosts(psutil.Process(client.pid), job) == {"127.0.0.1"}
    gate.touch()
    done = workspace.finish(client)
    assert (done.returncode, done.stderr) == (0, "")
    assert directive in (tmp_path / "job.sh").read_text()
    assert (tmp_path / "cancelled").read_text() == (tmp_path / "submitted").read_text()


@pytest.mark.long
def test_a_job_that_the_batch_system_turns_down_is_an_error_in_its_words(faked, batch_system):
    workspace = faked(["a"], more=BATCH.format(kind="SLURM", start="scale(jobs=1)"))
    workspace.write({"bin/sbatch": "#!/bin/sh\necho invalid partition >&2\nexit 1\n"})
    done = workspace.finish(workspace.start("build", env=batch_system), patience=120)
    assert done.returncode == 2
    assert "invalid partition" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_cluster_object_is_used(faked):
    more = """from distributed import LocalCluster
loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
project.cluster(LocalCluster(n_workers=1, env={"OFFLOADKIT_WORKER": "own"}, **loopback))"""
    workspace = faked(["a"], more=more)
    workspace.write({"t/a.test": "RUN: printenv OFFLOADKIT_WORKER > %s.ran\nRUN: %clangxx -c %s\n"})
    done = workspace.offloadkit("test", "t")
    assert done.returncode == 0, done.stderr
    assert (workspace.folder / "t/a.test.ran").read_text() == "own\n"


@pytest.mark.long
def test_a_cluster_whose_workers_are_all_refused_is_not_waited_for(faked, batch_system, tmp_path):
    more = BATCH.format(kind="SLURM", start="scale(jobs=1)")
    prologue = 'nanny=False, job_script_prologue=["export PYTHONPATH=$PWD/other"],'
    workspace = faked(["a"], more=more.replace("nanny=False,", prologue))
    workspace.write({"other/offloadkit.py": ""})
    done = workspace.finish(workspace.start("build", env=batch_system), patience=120)
    assert done.returncode == 2
    assert "no worker of the cluster is usable" in done.stderr
    assert (tmp_path / "cancelled").exists()


def test_only_a_real_run_calls_the_function(faked):
    workspace = faked(["a"], more="project.cluster(lambda: 1 / 0)")
    workspace.write({"t/a.test": "RUN: true\n"})
    for command in "plan", "matrix --github", "test t --dry-run", "build --scheduler none":
        done = workspace.offloadkit(*command.split())
        assert done.returncode == 0, done.stderr
    done = workspace.offloadkit("build")
    assert done.returncode == 2
    assert "offloadfile.py:4: ZeroDivisionError" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("None", "None is no Dask cluster"),
        ("lambda: None", "None is no Dask cluster"),
        ("'127.0.0.1:1', workers=0", "workers is 0"),
        ("'127.0.0.1:1', wait='1m'", "give a number of seconds"),
        ("'127.0.0.1:1', variables='A'", "variables must be a list"),
    ],
)
def test_a_wrong_cluster_is_blamed_on_its_line(faked, arguments, cause):
    done = faked(["a"], more=f"project.cluster({arguments})").offloadkit("build")
    assert done.returncode == 2
    assert "offloadfile.py:4: " in done.stderr
    assert cause in done.stderr
