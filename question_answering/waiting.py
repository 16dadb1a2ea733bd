"""Waiting for a tool or the network in a way that obeys Stop and the run's deadline."""

import contextvars
import gc
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from question_answering.errors import Stopped, ToolError
from question_answering.run import current_run

T = TypeVar("T")
THREAD_NAME = "question-answering-tool"
TICK = 0.05


def start(work: Callable[[], T]) -> Future[T]:
    """Run `work` on a daemon thread, not a pool, so that a stall holds up neither Stop nor exit."""
    future: Future[T] = Future()

    def finish() -> None:
        try:
            return future.set_result(work())
        except MemoryError:
            pass  # its traceback holds what filled the memory, so nothing can be done until it is gone
        except BaseException as error:  # noqa: BLE001 - raised again by `future.result()`
            return future.set_exception(error)
        gc.collect()
        return future.set_exception(
            ToolError("It ran out of memory. Close other programs, or ask about less.")
        )

    context = contextvars.copy_context()
    threading.Thread(target=context.run, args=(finish,), name=THREAD_NAME, daemon=True).start()
    return future


def result_of(future: Future[T], seconds: float = float("inf")) -> T:
    """Raises `TimeoutError` after `seconds`, and `Stopped` on Stop."""
    end = time.monotonic() + seconds
    while not wait([future], TICK).done:
        pause(0)
        if time.monotonic() >= end:
            raise TimeoutError
    return future.result()


def pause(seconds: float) -> None:
    if current_run().options.stop.wait(seconds):
        raise Stopped
