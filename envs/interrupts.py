"""Holding Ctrl-C back until a short piece of work is whole."""

import signal
import threading
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
# Programs often make a scheduler's signal or a timer act as Ctrl-C does.
_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGALRM") if hasattr(signal, name)]


def uninterrupted(work: Callable[[], T]) -> T:
    """Runs `work` to its end, and only then acts on a Ctrl-C. A second Ctrl-C gets through at once.

    Args:
        work: A function without arguments.

    Returns:
        What it returns.

    Raises:
        KeyboardInterrupt: If Ctrl-C was pressed meanwhile.
    """
    if threading.current_thread() is not threading.main_thread():
        return work()
    held = [number for number in _SIGNALS if signal.getsignal(number) is signal.default_int_handler]
    pressed = False
    working = True

    def hold(_number: int, _frame: object) -> None:
        nonlocal pressed
        if pressed or not working:
            raise KeyboardInterrupt
        pressed = True

    try:
        for number in held:
            signal.signal(number, hold)
        result = work()
    finally:
        working = False
        for number in held:
            signal.signal(number, signal.default_int_handler)
    if pressed:
        raise KeyboardInterrupt
    return result
