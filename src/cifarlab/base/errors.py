"""Faults that the user can cure, and how they reach the terminal."""

import os
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class UserError(Exception):
    """Its message names the cause and the cure, so it is shown without a traceback."""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Wrap the reading of a stage's output. Each format has its own errors for a damaged file."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        raise UserError(
            f"{path} is missing or damaged ({type(error).__name__}). "
            "`dvc repro` restores it, or else `dvc repro --force` makes it anew."
        ) from error


@contextmanager
def quiet(repeat: bool = True) -> Iterator[None]:
    """Hold back what native code prints, which ignores every log level, unless the block fails."""
    terminal = os.dup(2)
    with tempfile.TemporaryFile() as held:
        os.dup2(held.fileno(), 2)
        try:
            yield
        except Exception:
            held.seek(0)
            os.write(terminal, held.read() if repeat else b"")
            raise
        finally:
            os.dup2(terminal, 2)
            os.close(terminal)


def warn(message: str) -> None:
    print(f"Warning: {message}", file=sys.stderr)


@contextmanager
def short_errors() -> Iterator[None]:
    """Wrap a command. SIGTERM unwinds as Ctrl-C does, so that both clean up."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    try:
        yield
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        print("Interrupted. Run the same command to go on.", file=sys.stderr)
        sys.exit(130)
