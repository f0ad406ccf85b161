"""MLflow's own model server, around any function from inputs to answers."""

from collections.abc import Awaitable, Callable
from typing import Any

import numpy as np
import uvicorn
from fastapi import Request
from fastapi.responses import JSONResponse
from mlflow.exceptions import MlflowException
from mlflow.models import Model
from mlflow.protos.databricks_pb2 import INVALID_PARAMETER_VALUE
from mlflow.pyfunc import scoring_server

from cifarlab.base.errors import UserError
from cifarlab.base.files import Json
from cifarlab.tracking.location import require_free_port

Answer = Callable[[list[object]], list[Json]]


class _BadInput(MlflowException):
    """The server would put the whole request in front of the message."""

    def serialize_as_json(self) -> str:
        self.message = str(self)
        return str(super().serialize_as_json())


class _Served:
    metadata = Model()

    def __init__(self, answer: Answer) -> None:
        self.answer = answer

    def predict(self, data: Any, params: Json | None = None) -> list[Json]:
        columns = list(data.values()) if isinstance(data, dict) else data
        try:
            return self.answer(np.ravel(columns).tolist())
        except UserError as error:
            raise _BadInput(str(error), INVALID_PARAMETER_VALUE) from None


def run_server(answer: Answer, host: str, port: int, max_bytes: int) -> None:
    app = scoring_server.init(_Served(answer))  # type: ignore[arg-type]

    @app.middleware("http")
    async def refuse_early(request: Request, proceed: Callable[[Request], Awaitable[Any]]) -> Any:
        if request.method == "POST":
            if "content-length" not in request.headers or "transfer-encoding" in request.headers:
                return JSONResponse({"message": "Send a Content-Length header."}, 411)
            if int(request.headers["content-length"]) > max_bytes:
                return JSONResponse(
                    {"message": f"Send at most {max_bytes:,} bytes at a time."}, 413
                )
            if "content-type" not in request.headers:
                return JSONResponse({"message": "Send Content-Type: application/json."}, 415)
        return await proceed(request)

    require_free_port(host, port)
    print(f'POST {{"inputs": [BASE64_IMAGE]}} to http://{host}:{port}/invocations', flush=True)
    uvicorn.run(app, host=host, port=port, log_level="warning")
