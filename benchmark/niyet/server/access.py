"""Who may use the server: whoever has its token, or else local programs but no web page."""

import hashlib
import hmac
import ipaddress
import re

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException

from niyet.errors import InputError

TOKEN_VARIABLE = "NIYET_TOKEN"
_HOST = re.compile(r"(?:\[([^\]]*)\]|([^:]*))(?::\d*)?")


class Access:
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

        The browser then sends the page's Origin, or that name as the Host.
        """
        if self.has_token:
            return
        if "origin" in headers:
            raise HTTPException(403, "a web page may not use a server that has no token")
        found = _HOST.fullmatch(headers.get("host", "localhost").lower())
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
