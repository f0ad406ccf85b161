"""Fetches one file. It gets its name only once its checksum is right."""

import queue
import threading
import time
from contextlib import suppress
from pathlib import Path

import requests
from rich import progress
from urllib3.exceptions import InvalidHeader, ProtocolError
from urllib3.util import Retry

from cifarlab.base.errors import UserError, warn
from cifarlab.base.files import atomic, sha256
from cifarlab.base.text import printable

ATTEMPTS = 3
ANSWER_SECONDS = 10
STALL_SECONDS = 30
LONGEST_WAIT_SECONDS = 60


class TransferError(UserError):
    pass


class _PassingError(TransferError):
    """Another attempt may work."""

    wait = 0.0  # The seconds that the server asked for.


def fetch(url: str, target: Path, checksum: str) -> None:
    for attempt in range(1, ATTEMPTS + 1):
        try:
            with atomic(target) as draft:
                _stream(url, draft)
                if sha256(draft) != checksum:
                    raise TransferError("what arrived has the wrong checksum")
            return
        except _PassingError as error:
            if error.wait > LONGEST_WAIT_SECONDS:
                raise TransferError(f"{error}, and asks to wait {error.wait:,.0f} s") from error
            if attempt == ATTEMPTS:
                raise
            if error.wait:
                warn(f"The server asks to wait {error.wait:.0f} s for {target.name}.")
            time.sleep(max(attempt / 2, error.wait))


def _stream(url: str, draft: Path) -> None:
    with _connect(url) as response, draft.open("wb") as file, _progress_bar() as bar:
        if not response.ok:
            raise _refusal(response)
        task = bar.add_task(draft.name, total=int(response.headers.get("Content-Length", 0)))
        try:
            for chunk in response.iter_content(1 << 18):
                bar.advance(task, file.write(chunk))
        except requests.RequestException as error:
            raise _PassingError("the transfer was cut") from error


def _refusal(response: requests.Response) -> TransferError:
    answer = printable(f"the server answered {response.status_code} {response.reason}")
    if response.status_code < 500 and response.status_code not in (408, 429):
        return TransferError(answer)
    error = _PassingError(answer)
    with suppress(InvalidHeader, ValueError, OverflowError):
        error.wait = Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    return error


def _connect(url: str) -> requests.Response:
    """On a thread, since a socket's time-out covers neither DNS nor a host's many addresses."""
    answers: queue.Queue[requests.Response | Exception] = queue.Queue()

    def ask() -> None:
        try:
            answers.put(requests.get(url, stream=True, timeout=STALL_SECONDS))
        except requests.RequestException as error:
            answers.put(error)

    threading.Thread(target=ask, daemon=True).start()
    try:
        answer = answers.get(timeout=ANSWER_SECONDS)
    except queue.Empty:
        raise TransferError(f"no answer in {ANSWER_SECONDS} seconds") from None
    if isinstance(answer, requests.exceptions.SSLError):
        raise TransferError("its TLS certificate could not be verified") from answer
    if isinstance(answer, Exception):
        if answer.args and isinstance(answer.args[0], ProtocolError):
            raise _PassingError("the connection was dropped") from answer
        raise TransferError("could not connect") from answer
    return answer


def _progress_bar() -> progress.Progress:
    columns = progress.BarColumn(), progress.DownloadColumn(), progress.TimeRemainingColumn()
    return progress.Progress("{task.description}", *columns, transient=True)
