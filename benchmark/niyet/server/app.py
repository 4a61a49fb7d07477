"""The routes and their bodies, whose docstrings are the OpenAPI document's descriptions."""

from collections.abc import Callable
from importlib.resources import files
from typing import Annotated, Any, Literal, Self

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, model_validator
from pydantic_core import PydanticCustomError
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from niyet import __version__
from niyet.data.dataset import Entity
from niyet.data.limits import MAX_CHARACTERS
from niyet.errors import InputError
from niyet.inference.classifier import Prediction, checked_texts
from niyet.inference.refusals import Reason
from niyet.server.admission import MAX_BYTES_BEFORE_TOKEN, Access, BodyReader, validated
from niyet.server.batching import Batcher, ModelError, OverloadedError
from niyet.server.logs import log_error
from niyet.server.rasa import ParseRequest, ParseResponse, RasaTranslator

MAX_TEXTS = 256
Text = Annotated[str, Field(max_length=MAX_CHARACTERS)]
# An annotated function would replace the entity's schema with that of its result.
FoundEntity = Annotated[Entity, PlainSerializer(lambda entity: entity.fields())]
_HEALTH, _PARSE = "/health", "/model/parse"
# The page says nothing of the model until it has asked with the token, so it needs none itself.
_PAGE = {"/": ("index.html", "text/html"), "/page.js": ("page.js", "text/javascript")}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'unsafe-inline'; img-src data:; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class PredictRequest(BaseModel):
    """Either `text` or `texts`."""

    model_config = ConfigDict(strict=True, extra="forbid")

    text: Text | None = None
    texts: Annotated[list[Text], Field(max_length=MAX_TEXTS, fail_fast=True)] | None = None
    top: int = Field(3, ge=1, description="Intents to list for each text.")
    threshold: float | None = Field(None, ge=0, le=1, description="In place of the saved one.")

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.text is None) == (self.texts is None):
            raise PydanticCustomError("text_or_texts", 'give either "text" or "texts"')
        return self


class ScoredIntent(BaseModel):
    intent: str
    confidence: float


class PredictResponse(BaseModel):
    """What `niyet predict --format json` gives for the text."""

    text: str
    intent: str = Field(description="The most probable intent, even when the model falls back.")
    confidence: float
    fallback: bool = Field(description="The model abstains, so `intent` shouldn't be acted on.")
    top: list[ScoredIntent]
    entities: list[FoundEntity] = Field(
        description="With a role and a group only if they have one."
    )
    reason: Reason | None = Field(description="Why it falls back.")

    @classmethod
    def of(cls, prediction: Prediction) -> Self:
        top = [{"intent": intent, "confidence": value} for intent, value in prediction.top]
        return cls.model_validate(vars(prediction) | {"top": top})


class BatchResponse(BaseModel):
    """In the order of `texts`."""

    predictions: list[PredictResponse]


class ModelDescription(BaseModel):
    name: str
    family: str
    intents: list[str]
    threshold: float = Field(description="The confidence below which it falls back.")
    rows: int = Field(description="How many rows it was trained on.")


class Health(BaseModel):
    status: Literal["ok"]


class ErrorResponse(BaseModel):
    detail: str


_ERRORS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": ErrorResponse, "description": "A bad request, or a missing or wrong token."},
    500: {"model": ErrorResponse, "description": "The model failed on this request."},
    503: {"model": ErrorResponse, "description": "Overloaded; see the Retry-After header."},
}


def create_app(batcher: Batcher, description: ModelDescription, access: Access) -> FastAPI:
    app = FastAPI(
        title="Niyet",
        version=__version__,
        docs_url=None,  # both pages load their scripts from a CDN
        redoc_url=None,
        redirect_slashes=False,
        # Its spans and logs would hold the query's token and the errors' messages.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.add_middleware(_Guard, access=access)
    reader, rasa = BodyReader(), RasaTranslator(description.intents, description.threshold)
    # Rasa can send its token only in the body. Such bodies are small, and take no room from others.
    reader_before_token = BodyReader(MAX_BYTES_BEFORE_TOKEN)
    secured: dict[str, Any] = {"security": [{"bearer": []}]} if access.has_token else {}

    def post(path: str, request: type[BaseModel], response: Any) -> Callable[[Any], Any]:
        """The routes read their own bodies, since FastAPI would wait for a slow one for ever."""
        content = {"application/json": {"schema": request.model_json_schema()}}
        extra = secured | {"requestBody": {"required": True, "content": content}}
        return app.post(path, response_model=response, responses=_ERRORS, openapi_extra=extra)

    @post(_PARSE, ParseRequest, ParseResponse)
    async def parse(request: Request) -> Response:
        """Classify a text as Rasa does. The token may also be in the body, or in `?token=`."""
        if access.accepts(request.headers, request.query_params.get("token")):
            content = await reader.json(request)
        else:
            try:
                content = await reader_before_token.json(request)
            except HTTPException as error:
                if error.status_code == 413:  # too large to be searched for a token
                    access.require_token(request.headers)
                raise
            access.require_token(request.headers, content.get("token"))
        [text] = checked_texts([validated(ParseRequest, content).text])
        if payload := rasa.payload(text):
            return _json(payload)
        [prediction] = await batcher.predict([text], rasa.top)
        return _json(rasa.prediction(prediction))

    @post("/predict", PredictRequest, PredictResponse | BatchResponse)
    async def predict(request: Request) -> Response:
        """Classify one text, or a batch."""
        asked = validated(PredictRequest, await reader.json(request))
        texts = checked_texts([asked.text] if asked.text is not None else asked.texts or [])
        found = await batcher.predict(texts, asked.top, asked.threshold)
        answers = list(map(PredictResponse.of, found))
        return _json(answers[0] if asked.texts is None else BatchResponse(predictions=answers))

    @app.get("/model", openapi_extra=secured)
    async def model() -> ModelDescription:
        """Describe the model."""
        return description

    @app.head(_HEALTH, include_in_schema=False)
    @app.get(_HEALTH)
    async def health() -> Health:
        """Answer once the model is ready, without a token and without waiting for the model."""
        return Health(status="ok")

    for path, (name, media_type) in _PAGE.items():
        content = (files(__package__) / "page" / name).read_bytes()
        page = Response(content, headers=_PAGE_HEADERS, media_type=media_type)
        app.add_route(path, page, methods=["GET"], include_in_schema=False)  # type: ignore[arg-type]

    if secured:
        scheme = {"bearer": {"type": "http", "scheme": "bearer"}}
        app.openapi()["components"]["securitySchemes"] = scheme
    return app


class _Guard:
    """Checks access before any route, and lets no exception reach uvicorn's log."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        try:
            headers = Headers(scope=scope)
            self._access.refuse_web_pages(headers)
            if scope["path"] not in (*_PAGE, _HEALTH, _PARSE):  # Rasa sends its token in the body
                self._access.require_token(headers)
            await self._app(scope, receive, send)
        except ClientDisconnect:
            pass
        except Exception as error:
            await _error_response(error)(scope, receive, send)


def _error_response(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"detail": error.detail}, error.status_code, error.headers)
    if isinstance(error, InputError):
        return JSONResponse({"detail": str(error)}, 422)
    if isinstance(error, OverloadedError):
        return JSONResponse({"detail": "the server is overloaded"}, 503, {"Retry-After": "1"})
    if isinstance(error, ModelError):
        return JSONResponse({"detail": "the model failed; `niyet predict` shows why"}, 500)
    log_error("a request failed", error)
    return JSONResponse({"detail": "the server failed"}, 500)


def _json(body: BaseModel) -> Response:
    return Response(body.model_dump_json(), media_type="application/json")
