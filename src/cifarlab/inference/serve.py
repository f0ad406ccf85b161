"""A page to try the model on, POST /predict for files, and MLflow's /invocations.

Memory is bounded however many ask at once. Requests and answers wait on disk, few are worked on
at a time, and one thread decodes all the large images in turn.
"""

import asyncio
import ctypes
import importlib.metadata
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import jinja2
import numpy as np
import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from cifarlab.base.errors import UserError
from cifarlab.base.files import Json
from cifarlab.inference import uploads
from cifarlab.inference.classifier import Classifier, Prediction
from cifarlab.inference.output import as_json
from cifarlab.reporting.pictures import data_url, overlay
from cifarlab.tracking.location import require_free_port

MOST_CONNECTIONS = 256
PIECE = 1 << 18
SMALL_REQUEST_BYTES = 8_000_000
SMALL_DECODING_BYTES = 30_000_000
M_MMAP_THRESHOLD = -3
BATCH_PIXELS = 32 * 32 * 32
ONLY_ITSELF = (
    "default-src 'none'; connect-src 'self'; img-src data:; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'"
)


class Lane:
    """So many requests at a time, each on a thread."""

    def __init__(self, width: int) -> None:
        self.turn, self.threads = asyncio.Semaphore(width), ThreadPoolExecutor(width)

    async def answer(self, rows: Iterator[Json], start: str = "", end: str = "") -> Response:
        def write() -> IO[bytes]:
            file = SpooledTemporaryFile(PIECE)  # noqa: SIM115
            file.write(f"{start}[".encode())
            for number, row in enumerate(rows):
                file.write(f"{', ' if number else ''}{json.dumps(row)}".encode())
            file.write(f"]{end}\n".encode())
            return file

        file = await asyncio.wrap_future(self.threads.submit(write))
        length = {"content-length": str(file.tell())}
        file.seek(0)
        pieces = iter(lambda: file.read(PIECE), b"")
        return StreamingResponse(pieces, headers=length, media_type="application/json")


class Server:
    def __init__(self, classifier: Classifier) -> None:
        self.classifier = classifier
        self.small, self.large, self.decoder = Lane(2), Lane(1), ThreadPoolExecutor(1)

    async def predict(self, request: Request) -> Response:
        async with self._admitted(request) as (body, lane):

            async def replay() -> Json:
                piece = body.read(PIECE)
                return {"type": "http.request", "body": piece, "more_body": bool(piece)}

            limits = {"max_files": uploads.MAX_IMAGES, "max_fields": 10}
            async with Request(request.scope, replay).form(**limits) as form:
                files = [f for f in form.getlist("file") if isinstance(f, UploadFile)]
                if not files or len(files) < len(form.getlist("file")):
                    raise UserError("Send images as `file` fields: curl -F file=@photo.jpg")
                explain = request.query_params.get("explain") == "true"
                return await lane.answer(self._file_rows(files, explain))

    async def invocations(self, request: Request) -> Response:
        kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        if kind not in ("application/json", "text/csv"):
            raise HTTPException(415, "Send Content-Type: application/json.")

        def rows(body: IO[bytes]) -> Iterator[Json]:
            texts = uploads.encoded_images(body, kind == "application/json")
            names = [f"Image {number + 1}" for number in range(len(texts))]
            for _, p in self._classified(names, texts, uploads.from_base64):
                yield {"label": p.label, "unsure": p.unsure, "probabilities": p.probabilities}

        async with self._admitted(request) as (body, lane):
            return await lane.answer(rows(body), '{"predictions": ', "}")

    @asynccontextmanager
    async def _admitted(self, request: Request) -> AsyncIterator[tuple[IO[bytes], Lane]]:
        """The turn comes after the upload, so that a slow sender holds nobody up."""
        too_large = HTTPException(413, f"Send at most {uploads.MAX_REQUEST_BYTES:,} bytes at once.")
        if int(request.headers.get("content-length", 0)) > uploads.MAX_REQUEST_BYTES:
            raise too_large
        with SpooledTemporaryFile(PIECE) as body:
            async for piece in request.stream():
                body.write(piece)
                if body.tell() > uploads.MAX_REQUEST_BYTES:
                    raise too_large
            lane = self.small if body.tell() <= SMALL_REQUEST_BYTES else self.large
            body.seek(0)
            async with lane.turn:
                yield body, lane

    def _file_rows(self, files: list[UploadFile], explain: bool) -> Iterator[Json]:
        names = [file.filename or "" for file in files]
        answers = self._classified(names, files, lambda file: file.file)
        for name, (pixels, prediction) in zip(names, answers, strict=True):
            row = as_json(prediction) | {"path": name}
            if explain:
                looked_at = overlay(pixels, self.classifier.attention(pixels[None])[0])
                row |= {"picture": data_url(pixels), "looked_at": data_url(looked_at)}
            yield row

    def _classified(
        self, names: list[str], sources: Sequence[Any], opened: Callable[[Any], IO[bytes]]
    ) -> Iterator[tuple[np.ndarray, Prediction]]:
        def prepared(number: int) -> np.ndarray:
            try:
                file = opened(sources[number])
                if uploads.decoding_bytes(file) <= SMALL_DECODING_BYTES:
                    return self.classifier.prepare(file)
                return self.decoder.submit(self.classifier.prepare, file).result()
            except UserError as error:
                problem = f"{names[number][:200]} cannot be used: {error}"
            raise UserError(problem)  # Out here, it keeps no half-decoded image alive.

        numbers, step = range(len(names)), max(1, BATCH_PIXELS // self.classifier.size**2)
        for start in numbers[::step]:
            batch = np.array([prepared(number) for number in numbers[start : start + step]])
            yield from zip(batch, self.classifier.classify(batch), strict=True)


async def _refuse(request: Request, error: Exception) -> Response:
    status, message = 400, str(error)
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, OSError):
        status, message = 503, f"The server cannot hold the request: {error.strerror}. Try later."
    code = "INVALID_PARAMETER_VALUE" if status < 500 else "TEMPORARILY_UNAVAILABLE"  # As MLflow's.
    return JSONResponse({"error_code": code, "message": message}, status)


def _always(response: Response) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        return response

    return endpoint


def serve(classifier: Classifier, host: str, port: int) -> None:
    require_free_port(host, port)
    with suppress(AttributeError):  # Otherwise glibc keeps one large image's memory under the next.
        ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, 1 << 20)
    template = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    page = jinja2.Template(template, autoescape=True).render(classifier=classifier)
    server = Server(classifier)
    routes = [
        Route("/", _always(HTMLResponse(page, headers={"content-security-policy": ONLY_ITSELF}))),
        Route("/predict", server.predict, methods=["POST"]),
        Route("/invocations", server.invocations, methods=["POST"]),
        Route("/ping", _always(Response("\n"))),
        Route("/health", _always(Response("\n"))),
        Route("/version", _always(Response(importlib.metadata.version("mlflow")))),
    ]
    faults = dict.fromkeys((UserError, HTTPException, ClientDisconnect, OSError), _refuse)
    app = Starlette(routes=routes, exception_handlers=faults)
    address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    print(f"Drop photos on {address}, or: curl -F file=@photo.jpg {address}/predict", flush=True)
    uvicorn.run(app, host=host, port=port, log_level="warning", limit_concurrency=MOST_CONNECTIONS)
