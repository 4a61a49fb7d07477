"""`niyet serve`."""

import os
from pathlib import Path
from typing import Annotated

from niyet.cli.options import argument, option

_HOST = "The address to listen on. Any but loopback needs a token."
_TOKEN = (
    "Require this token of clients. Other users can see a command line, so prefer the variable.  "
    "[default: NIYET_TOKEN]"
)


def serve(
    folder: Annotated[Path, argument("DIR", "A saved or exported model.")],
    host: Annotated[str, option("ADDRESS", _HOST)] = "127.0.0.1",
    port: Annotated[int, option("N", "The port; 0 takes a free one.", min=0, max=65535)] = 5005,
    token: Annotated[str | None, option("SECRET", _TOKEN)] = None,
    trust_code: Annotated[bool, option(None, "Run a custom model's code.", "--trust-code")] = False,
) -> None:
    """Serve a model over HTTP, to any program or to a Rasa bot."""
    # Before NumPy loads. A request's products are small, and OpenBLAS's threads would spin for one
    # another on the cores that the other requests need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from niyet.server import admission, running

    if token is None:
        token = os.environ.get(admission.TOKEN_VARIABLE) or None
    running.serve(folder, host, port, token, trust_code)
