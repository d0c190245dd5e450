"""Holding Ctrl-C back until a short piece of work is whole."""

import signal
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from types import FrameType
from typing import Any, TypeVar

T = TypeVar("T")
# Programs often make a scheduler's signal or a timer act as Ctrl-C does. Other uses, such as timeouts, are not held.
_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGALRM") if hasattr(signal, name)]


@dataclass
class _Hold:
    """A signal handler that keeps the first signal back while it is active, and passes every other one on."""

    handlers: dict[int, Any] = field(default_factory=dict)  # whose place it takes
    active: bool = True
    kept: int | None = None

    def __call__(self, number: int, frame: FrameType | None) -> None:
        if self.active and self.kept is None:
            self.kept = number
        else:
            self.handlers[number](number, frame)


def uninterrupted(work: Callable[[], T]) -> T:
    """Runs `work` to its end, and only then acts on a Ctrl-C. A second Ctrl-C gets through at once.

    Args:
        work: A function without arguments.

    Returns:
        What it returns.

    Raises:
        KeyboardInterrupt: If Ctrl-C was pressed meanwhile, and the program's handler raises that, as Python's does.
    """
    if threading.current_thread() is not threading.main_thread():
        return work()
    hold = _Hold()
    for number in _SIGNALS:
        handler = signal.getsignal(number)
        if isinstance(handler, _Hold) and not handler.active:  # a signal came while the handlers were being put back
            handler = handler.handlers[number]
        if handler is signal.default_int_handler or (number == signal.SIGINT and callable(handler)):
            hold.handlers[number] = handler
    try:
        for number in hold.handlers:
            signal.signal(number, hold)
        result = work()
    finally:
        try:
            for number, handler in hold.handlers.items():
                signal.signal(number, handler)
        finally:
            hold.active = False
    if hold.kept is not None:
        hold(hold.kept, None)
    return result
