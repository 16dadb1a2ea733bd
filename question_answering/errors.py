"""Errors that someone can act on. Anything else is a bug and keeps its traceback."""


class QAError(Exception):
    """The message is written for the user: it names the cause and the remedy."""


class InputError(QAError, ValueError):
    """A question, name or setting that cannot be used."""


class ModelError(QAError):
    """The model cannot be found, loaded or reached."""


class MalformedReply(ModelError):
    """A model without constrained decoding kept replying in the wrong shape."""


class ToolError(QAError):
    """A tool could not do what it was asked. The run goes on without it."""


class ServiceDown(ToolError):
    """A service refused, stalled or rate-limited us, which is not the same as finding nothing."""


class Unreadable(ToolError):
    """A file or page cannot be read: scanned, encrypted, damaged, too large or behind a wall."""


class Busy(QAError):
    """The queue is full, or this visitor is asking too fast."""


class Stopped(Exception):
    """The user pressed Stop."""


class OutOfBudget(Exception):
    """The run has used its steps or its time, and must answer from what it has."""
