"""The order of a reduction: what removes the most for the fewest tries comes first."""

from collections.abc import Callable
from functools import partial

from offloadkit.debug.lint import is_bitcode
from offloadkit.debug.processes import Stopped
from offloadkit.debug.reduce import arguments, ir, source
from offloadkit.debug.reduce.reduction import NoReducer, Reduction


def reduce(reduction: Reduction, announce: Callable[[str], None]) -> list[str]:
    """Goes on until nothing helps or its processes are stopped. Returns what held it back."""
    obstacles: dict[str, None] = {}
    reducers: dict[ir.IrReducer, bytes] = {}
    try:
        announce("replaying")
        reduction.begin()
    except Stopped:
        return []
    try:
        announce("dropping inputs")
        arguments.drop_inputs(reduction)
        for name in _inputs(reduction, is_bitcode):
            announce("dropping kernels")
            try:
                reducer, content = ir.choose_reducer(reduction, name)
                reducers[reducer] = content
            except NoReducer as obstacle:
                obstacles[str(obstacle)] = None
        for name in _inputs(reduction, source.is_text):
            announce("dropping includes")
            source.drop_includes(reduction, name)
        announce("dropping options")
        arguments.drop_options(reduction)
        steps = [("llvm-reduce", partial(each.shrink, reducers[each])) for each in reducers]
        for name in _inputs(reduction, source.is_text):
            steps.append(("C-Vise", partial(source.shrink_text, reduction, name)))
        for title, step in steps:
            announce(title)
            try:
                step()
            except NoReducer as obstacle:
                obstacles[str(obstacle)] = None
    except Stopped:
        pass
    reduction.save("\n".join(reducer.listing() for reducer in reducers))
    return [*obstacles]


def _inputs(reduction: Reduction, wanted: Callable[[bytes], bool]) -> list[str]:
    names = (name for name, content in reduction.inputs.items() if wanted(content))
    return sorted(names, key=lambda name: -len(reduction.inputs[name]))
