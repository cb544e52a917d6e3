"""The error that users can cure themselves."""


class UsageError(Exception):
    """Wrong usage, config or set-up. The message names the cause and the cure.

    The command line prints it without a traceback and exits with status 2.
    """
