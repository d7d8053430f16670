"""How one system says that it has no counterpart of what the other offers."""

from urcts.errors import UsageError


class NotOnThisSystem(UsageError):
    """A case that asked for it is skipped, and a command ends, with this message."""
