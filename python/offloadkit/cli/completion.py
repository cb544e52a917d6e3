"""`offloadkit completion`: a script from shtab, so that no Python starts when Tab is pressed."""

import argparse

from offloadkit.cli import main_parser
from offloadkit.config.axes import FIXED_VALUES
from offloadkit.toolchains.targets import BACKENDS

# These options take lists and other spellings too, so their parsers have no `choices`.
_VALUES = {
    "targets": tuple(BACKENDS),
    "modes": FIXED_VALUES["mode"],
    "drivers": FIXED_VALUES["driver"],
    "codegen": FIXED_VALUES["codegen"],
}
_FILES = ("FILE", "PATH", "SOURCE", "BINARY", "OTHER", "LOG", "IR", "RESULT", "JSON")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"), type=str.lower)


def run(arguments: argparse.Namespace) -> int:
    import shtab

    parser = main_parser(whole=True)
    parsers = [parser]
    for action in (action for each in parsers for action in each._actions):
        if isinstance(action, argparse._SubParsersAction):
            parsers += action.choices.values()
        elif action.dest in _VALUES:
            action.choices = _VALUES[action.dest]
        elif action.metavar in (*_FILES, "DIR"):
            vars(action)["complete"] = shtab.DIRECTORY if action.metavar == "DIR" else shtab.FILE
    print(shtab.complete(parser, arguments.shell))
    return 0
