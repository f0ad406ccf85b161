"""Which store a project logs to. It imports no MLflow, so that asking is quick."""

import os
import re
import socket
import urllib.parse

from cifarlab.base.errors import UserError

ANSWER_SECONDS = 3
SQLITE = "sqlite:///"
PORTS = {"postgresql": 5432, "mysql": 3306, "mssql": 1433}


def server_uri() -> str | None:
    uri = os.getenv("MLFLOW_TRACKING_URI", "")
    return None if not uri or uri.startswith(SQLITE) else uri


def redact(text: object) -> str:
    return re.sub(r"(?<=://)\S*@|(?<=password=)[^&\s]+", "", str(text))


def explain(error: BaseException) -> str:
    """A failure of the store in one line, without SQL or credentials."""
    text, code = redact(error).partition("[SQL")[0], getattr(error, "error_code", "")
    if isinstance(error, UserError):
        return text
    if code == "UNAUTHENTICATED" or "error code 401" in text:
        return (
            "The MLflow server refused the login. "
            "Set MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD."
        )
    if code == "PERMISSION_DENIED" or "error code 403" in text:
        return (
            "The MLflow server denied permission. Ask its owner for the right to edit, "
            "or set MLFLOW_EXPERIMENT_NAME to a name of your own."
        )
    if re.search(r"disk is full|disk I/O|No space left|quota exceeded|File too large", text):
        return "MLflow's store could not be written. Check the disk's free space."
    if re.search(r"Max retries exceeded|Connection aborted", text):
        return f"The MLflow server at {redact(server_uri())} stopped answering."
    cause = text.strip().partition("\n")[0][:300].rstrip(".")
    if code == "RESOURCE_DOES_NOT_EXIST":
        return f"{cause}. `cifarlab ui` shows the runs and models."
    return f"MLflow failed: {cause}."


def require_reachable() -> None:
    if not (uri := server_uri()):
        return
    import requests

    try:
        parts = urllib.parse.urlsplit(uri)
        if parts.scheme in ("http", "https"):
            requests.get(f"{uri.rstrip('/')}/health", timeout=ANSWER_SECONDS)
        elif parts.hostname and (port := PORTS.get(parts.scheme.partition("+")[0])):
            socket.create_connection((parts.hostname, parts.port or port), ANSWER_SECONDS).close()
    except requests.exceptions.SSLError:
        return  # It answers, and MLflow has its own settings for certificates.
    except OSError, ValueError:
        raise UserError(
            f"The MLflow server at {redact(uri)} does not answer. "
            "Start it, or correct or unset MLFLOW_TRACKING_URI."
        ) from None


def require_free_port(host: str, port: int) -> None:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except (OSError, OverflowError) as error:
        raise UserError(f"Cannot listen on {host}:{port} ({error}). Try another --port.") from error
