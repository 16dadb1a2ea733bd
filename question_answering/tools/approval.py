"""Asking the user before a tool changes something."""

import time

from question_answering.messages import say
from question_answering.research.desk import Refused
from question_answering.run import current_run

_PAUSE = 7 * 24 * 3600


def require_approval(action: str) -> None:
    """Returns only if the user agrees. The wait is not taken from the run's time."""
    run = current_run()
    if run.options.approve is None:
        raise Refused(
            say("This was not run: it needs your approval, and there is no way to ask for it here.")
        )
    asked = time.monotonic()
    run.deadline += _PAUSE  # others watch the deadline meanwhile; adding lets two waits overlap
    try:
        approved = run.options.approve(action)
    finally:
        run.deadline += time.monotonic() - asked - _PAUSE
    run.check()
    if not approved:
        raise Refused(say("This was not run: you did not approve it."))
