"""Which store a project logs to. It imports no MLflow, so that asking is quick."""

import os
import re
import socket
import urllib.parse
from pathlib import Path

from cifarlab.base.errors import UserError

ANSWER_SECONDS = 4
SQLITE = "sqlite:///"
PORTS = {"postgresql": 5432, "mysql": 3306, "mssql": 1433}


def server_uri() -> str | None:
    uri = os.getenv("MLFLOW_TRACKING_URI", "")
    return None if not uri or uri.startswith(SQLITE) else uri


def database_file(root: Path) -> Path:
    """A relative path starts at the project, not at a queued experiment's temporary copy."""
    return root / (os.getenv("MLFLOW_TRACKING_URI", "").removeprefix(SQLITE) or "mlflow.db")


def redact(text: object) -> str:
    return re.sub(r"://[^\s]*@", "://", str(text))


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
    except (OSError, ValueError):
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
