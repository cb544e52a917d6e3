"""`offloadkit plan`: prints the stages of a build without running them."""

import argparse
import dataclasses
import shlex

from offloadkit.build import Step, make_graphs
from offloadkit.build.documents import command_document
from offloadkit.build.graph import raise_obstacles
from offloadkit.build.outline import PlannedStage, outline
from offloadkit.cli import matrix_options
from offloadkit.cli.json_output import add_json_option, json_output
from offloadkit.errors import UsageError
from offloadkit.report.style import paint


def add_arguments(parser: argparse.ArgumentParser) -> None:
    matrix_options.add_project_options(parser)
    add_json_option(parser)
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="print the arguments of commands and stages"
    )
    matrix_options.add_matrix_options(parser)
    matrix_options.add_engine_options(parser)


def run(arguments: argparse.Namespace) -> int:
    with json_output(arguments.json) as write_json:
        project = matrix_options.chosen_project(arguments)
        if project.external:
            raise UsageError(
                f"only {project.external.tool} knows this project's commands; "
                "run `offloadkit build --explain`, or `offloadkit build --json -` to list them"
            )
        folder = matrix_options.chosen_build_folder(project, arguments)
        settings = matrix_options.chosen_settings(arguments)
        graphs = make_graphs(project, matrix_options.chosen_cells(project, arguments), folder)
        cells = []
        for graph in graphs:
            print(paint(graph.cell.id, "bold"))
            if graph.obstacle:
                print(f"  cannot be built: {graph.obstacle}")
            commands = []
            for step, stages in outline(graph, settings):
                _print_step(step, stages, verbose=arguments.verbose)
                commands.append(
                    command_document(graph, step)
                    | {"stages": [dataclasses.asdict(stage) for stage in stages]}
                )
            reason = graph.obstacle and str(graph.obstacle)
            cells.append(
                {
                    "id": graph.cell.id,
                    "axes": graph.cell.axes,
                    "reason": reason,
                    "commands": commands,
                }
            )
        write_json({"cells": cells})
    raise_obstacles(graphs)
    return 0


def _print_step(step: Step, stages: list[PlannedStage], *, verbose: bool) -> None:
    print(f"  {step.action} {step.subject}")
    if verbose:
        print(paint(f"    {shlex.join(step.argv)}", "dim"))
    for stage in stages:
        print(f"    {stage.kind:<18} {stage.tool}{', for each image' if stage.per_image else ''}")
        if verbose:
            print(paint(f"      {shlex.join(stage.argv)}", "dim"))
