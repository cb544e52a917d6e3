"""`offloadkit build`: builds sources or a project in every cell."""

import argparse
import contextlib
import json
import time
from pathlib import Path

from offloadkit.build import BuildResult, make_graphs, run_build
from offloadkit.build.documents import build_document
from offloadkit.build.graph import raise_obstacles
from offloadkit.cli import matrix_options, on_github
from offloadkit.cli.cluster_options import add_cluster_options, chosen_cluster
from offloadkit.cli.json_output import add_json_option, check_destination, json_output
from offloadkit.report.failures import describe_failures
from offloadkit.report.progress import Progress
from offloadkit.report.table import cell_table, summary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    matrix_options.add_project_options(parser)
    add_json_option(parser)
    parser.add_argument("--explain", action="store_true", help="say why each stage ran")
    parser.add_argument("--verify", action="store_true", help="lint the IR that each stage writes")
    parser.add_argument("--trace", metavar="FILE", help="write a timeline that Perfetto opens")
    matrix_options.add_matrix_options(parser)
    matrix_options.add_engine_options(parser)
    add_cluster_options(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.trace:
        check_destination(arguments.trace, "--trace")
    with json_output(arguments.json) as write_json:
        project = matrix_options.chosen_project(arguments)
        folder = matrix_options.chosen_build_folder(project, arguments)
        settings = matrix_options.chosen_settings(arguments)
        cluster = chosen_cluster(project, arguments)
        graphs = make_graphs(project, matrix_options.chosen_cells(project, arguments), folder)

        start = time.time()
        with contextlib.closing(Progress(explain=arguments.explain)) as progress:
            expected, verify = project.expected_failures, arguments.verify
            if cluster and not all(graph.obstacle for graph in graphs):
                from offloadkit.cluster.building import build_on

                maker = matrix_options.settings_maker(arguments)
                result = build_on(cluster, project, graphs, folder, maker, progress, verify=verify)
            elif project.external:
                from offloadkit.projects.run import build_external

                result = build_external(project, graphs, folder, settings, progress, verify=verify)
            else:
                result = run_build(graphs, expected, folder, settings, progress, verify=verify)
        progress.repeat_warnings(result)

        if arguments.json:
            write_json(build_document(result))
        on_github.result(lambda: build_document(result), project.folder)
        if arguments.trace:
            _write_trace(result, start, Path(arguments.trace))
        print(*describe_failures(result), cell_table(result), summary(result, folder), sep="\n\n")
    raise_obstacles(graphs)
    return 0 if result.as_expected else 1


def _write_trace(result: BuildResult, start: float, file: Path) -> None:
    from offloadkit.report.trace import trace_document

    file.write_text(json.dumps(trace_document(result, start)), encoding="utf-8")
