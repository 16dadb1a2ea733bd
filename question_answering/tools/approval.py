"""Asking the user before a tool changes something."""

import time

from question_answering.errors import ToolError
from question_answering.run import current_run


def require_approval(action: str) -> None:
    """Returns only if the user agrees. The wait is not taken from the run's time."""
    run = current_run()
    if run.options.approve is None:
        raise ToolError("This was not run: it needs your approval, and there is no way to ask for it here.")
    asked = time.monotonic()
    approved = run.options.approve(action)
    run.deadline += time.monotonic() - asked
    run.check()
    if not approved:
        raise ToolError("This was not run: you did not approve it.")
