"""Errors that end a command with one message and an exit code."""


class UrctsError(Exception):
    """A problem that the user can act on; shown without a traceback."""

    exit_code = 1


class UsageError(UrctsError):
    """Wrong arguments or configuration."""

    exit_code = 2


class NoRuntimeError(UrctsError):
    """No usable runtime, or a backend that was asked for is absent."""

    exit_code = 3
