"""The options that send `build` and `test` to a cluster."""

import argparse
from dataclasses import replace

from offloadkit.cli import matrix_options
from offloadkit.config import Project
from offloadkit.config.cluster import Cluster
from offloadkit.errors import UsageError


def add_cluster_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("cluster").add_argument
    add(
        "--scheduler",
        metavar="ADDRESS",
        help="run on the workers of this Dask scheduler, as in tcp://127.0.0.1:8786, or of a "
        "scheduler file; `none` runs here although the config has a cluster",
    )
    add(
        "--workers",
        metavar="N",
        type=matrix_options.job_count,
        help="start once this many workers are usable (default: 1)",
    )
    add(
        "--worker-wait",
        metavar="TIME",
        type=matrix_options.seconds,
        help="give up after this long without a usable worker (default: 30s at an address, "
        "15m for the config's cluster)",
    )
    add(
        "--worker-env",
        metavar="NAME",
        action="append",
        default=[],
        help="give workers this variable too; repeatable",
    )


def chosen_cluster(project: Project, arguments: argparse.Namespace) -> Cluster | None:
    cluster, address = project.chosen_cluster, arguments.scheduler
    if address is not None:
        if address.strip().lower() == "none":
            return None
        if not address.strip():
            raise UsageError("--scheduler is empty; give an address such as tcp://127.0.0.1:8786")
        cluster = Cluster(address, variables=cluster.variables if cluster else ())
    if not cluster:
        if arguments.workers or arguments.worker_wait or arguments.worker_env:
            raise UsageError("there is no cluster to have workers; add --scheduler ADDRESS")
        return None
    if any("=" in name for name in arguments.worker_env):
        raise UsageError("--worker-env takes a name alone; set the variable in the environment")
    return replace(
        cluster,
        jobs=arguments.jobs,
        workers=arguments.workers or cluster.workers,
        wait=arguments.worker_wait or cluster.wait,
        variables=(*cluster.variables, *arguments.worker_env),
    )
