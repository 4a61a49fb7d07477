"""Which requests are taken: an allowed caller's, with a JSON body of limited size and time."""

import asyncio
import codecs
import hashlib
import hmac
import ipaddress
import re
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import Request

from niyet.errors import InputError
from niyet.server.batching import OverloadedError

TOKEN_VARIABLE = "NIYET_TOKEN"
_HOST = re.compile(r"(?:\[([^\]]*)\]|([^:]*))(?::\d*)?")
Body = TypeVar("Body", bound=BaseModel)
MAX_BYTES = 2**20
MAX_BYTES_BEFORE_TOKEN = 2**17  # has room for the longest text, with each character escaped
MAX_SECONDS = 5.0
MAX_BYTES_OF_ALL = 32 * MAX_BYTES
# `curl -d` claims to send a form. A real form's escapes are never JSON, as text/plain may be.
_TYPES = ("application/json", "application/x-www-form-urlencoded", "")


class Access:
    """Allows whoever has the token, or else local programs and the server's own page."""

    def __init__(self, token: str | None, host: str = "localhost") -> None:
        if token is not None and not re.fullmatch(r"[!-~]+", token.strip()):
            raise InputError("the token should be ASCII letters, digits or signs, without spaces")
        self._digest = None if token is None else _digest(token.strip())
        self._names = {"localhost", host.lower()}

    @property
    def has_token(self) -> bool:
        return self._digest is not None

    def refuse_web_pages(self, headers: Headers) -> None:
        """A page can make a browser call loopback, or point a name of its own at it.

        The browser then sends the page's Origin, or that name as the Host. No script can set
        either, so the two agree only for a page that came from this very address.
        """
        if self.has_token:
            return
        host = headers.get("host", "localhost").lower()
        if headers.get("origin") not in (None, f"http://{host}"):
            raise HTTPException(403, "another site's page may not use a server that has no token")
        found = _HOST.fullmatch(host)
        name = (found[1] or found[2] or "") if found else ""
        if name not in self._names and not is_loopback(name):
            raise HTTPException(403, "a server that has no token answers only as localhost")

    def accepts(self, headers: Headers, *others: object) -> bool:
        """Whether the bearer token or one of `others` is the token, if there is one."""
        if self._digest is None:
            return True
        scheme, _, bearer = headers.get("authorization", "").partition(" ")
        given = [*others, bearer.strip() if scheme.lower() == "bearer" else None]
        # An unquoted token of digits in Rasa's endpoints.yml arrives as a number.
        tokens = (str(token) for token in given if type(token) in (str, int))
        return any(hmac.compare_digest(_digest(token), self._digest) for token in tokens)

    def require_token(self, headers: Headers, *others: object) -> None:
        if not self.accepts(headers, *others):
            challenge = {"WWW-Authenticate": "Bearer"}
            raise HTTPException(401, "the token is missing or wrong", challenge)


def is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return False


def _digest(token: str) -> bytes:
    """Digests have one length, so the time to compare them doesn't give away the token's."""
    return hashlib.sha256(token.encode(errors="surrogatepass")).digest()


class BodyReader:
    def __init__(self, max_bytes: int = MAX_BYTES) -> None:
        self._max_bytes, self._held = max_bytes, 0

    async def json(self, request: Request) -> dict[str, Any]:
        if request.headers.get("content-type", "").partition(";")[0].strip().lower() not in _TYPES:
            raise HTTPException(415, "send JSON, with Content-Type: application/json")
        body = await self._bytes(request)
        try:
            # Unlike the json module's, this parser refuses deep nesting and lone surrogates.
            content = from_json(
                body.removeprefix(codecs.BOM_UTF8), allow_inf_nan=False, cache_strings=False
            )
        except ValueError as error:
            raise HTTPException(400, f"the body isn't JSON in UTF-8: {error}") from None
        if not isinstance(content, dict):
            raise HTTPException(422, 'the body should be an object, such as {"text": "merhaba"}')
        return content

    async def _bytes(self, request: Request) -> bytes:
        length = int(request.headers.get("content-length", 0))
        self._require_small(length)
        body = bytearray()
        try:
            async with asyncio.timeout(MAX_SECONDS):
                async for chunk in request.stream():
                    body += chunk
                    self._held += len(chunk)
                    self._require_small(len(body))
                    # A body that is whole is kept no longer, so others' can't crowd it out.
                    if self._held > MAX_BYTES_OF_ALL and len(body) != length:
                        raise OverloadedError
        except TimeoutError:
            message = f"the body took more than {MAX_SECONDS:g} s to arrive"
            raise HTTPException(408, message, {"Connection": "close"}) from None
        finally:
            self._held -= len(body)
        return bytes(body)

    def _require_small(self, size: int) -> None:
        if size > self._max_bytes:
            raise HTTPException(413, f"the body is over the limit of {self._max_bytes:,} bytes")


def validated(kind: type[Body], content: dict[str, Any]) -> Body:
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        first = error.errors(include_input=False, include_url=False)[0]
        place = ".".join(map(str, first["loc"]))[:60]
        raise HTTPException(422, f"{place}: {first['msg']}" if place else first["msg"]) from None
