"""The error that users can cure themselves."""

from collections.abc import Collection

_MOST_CHOICES_SHOWN = 20


class UsageError(Exception):
    """Wrong usage, config or set-up. The message names the cause and the cure.

    The command line prints it without a traceback and exits with status 2.
    """


def suggestion(word: str, choices: Collection[str]) -> str:
    """The cure for a word that is not among `choices`."""
    import difflib

    near = difflib.get_close_matches(word.lower(), choices, n=1)
    if near:
        return f"did you mean {near[0]!r}?"
    shown = [*choices][:_MOST_CHOICES_SHOWN]
    return f"choose from {', '.join(shown)}{', ...' if len(shown) < len(choices) else ''}"
