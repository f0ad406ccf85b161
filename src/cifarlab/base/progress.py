"""Progress with the time left. Where the output is not a terminal, nothing is drawn."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TimeRemainingColumn

REDRAW_SECONDS = 0.25


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Yield `show(done, total)`. It draws on the caller's thread, so forking stays safe."""
    console = Console(soft_wrap=True)
    columns = title, BarColumn(), "{task.percentage:3.0f}%", TimeRemainingColumn(), "left"
    with Progress(
        *columns,
        console=console,
        transient=True,
        auto_refresh=False,
        disable=not console.is_terminal,
    ) as bar:
        task, drawn = bar.add_task(title, total=None), 0.0

        def show(done: int, total: int) -> None:
            nonlocal drawn
            if time.monotonic() - drawn > REDRAW_SECONDS:
                drawn = time.monotonic()
                bar.update(task, completed=done, total=total, refresh=True)

        yield show


def with_progress[T](values: Iterable[T], title: str, total: int) -> Iterator[T]:
    with progress_bar(title) as show:
        for done, value in enumerate(values, 1):
            show(done, total)
            yield value
