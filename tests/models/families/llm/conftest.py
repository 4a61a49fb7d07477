import pytest

from niyet.models.families.llm.model import Llm
from support.chat_server import ChatServer
from support.utterances import EXAMPLES, context


@pytest.fixture
def server():
    with ChatServer() as running:
        yield running


@pytest.fixture
def fitted(server):
    """Makes a model at the stand-in server. Its warnings gather in `fitted.warnings`."""
    models = []

    def fit(rows=EXAMPLES, fields=(), **params):
        models.append(Llm(**{"model": "stand-in", "base_url": server.url} | params))
        models[-1].fit(rows, context(warn=fit.warnings.append, **dict(fields)))
        return models[-1]

    fit.warnings = []
    yield fit
    for model in models:
        model.close()
