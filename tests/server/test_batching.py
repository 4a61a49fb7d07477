import asyncio
import threading
from contextlib import closing
from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st

from niyet.server.batching import Batcher, ModelError
from support.server import Echo


def together(model, *requests, threads=1):
    """Each request is the arguments of `Batcher.predict`."""

    async def ask(batcher):
        asked = (batcher.predict(*request) for request in requests)
        return await asyncio.gather(*asked, return_exceptions=True)

    with closing(Batcher(model, threads)) as batcher:
        return asyncio.run(ask(batcher))


_TEXTS = st.lists(st.integers(0, 3000).map(lambda length: "x" * length), max_size=6)
_REQUEST = st.tuples(_TEXTS, st.integers(1, 2), st.sampled_from([None, 1.0]))


@settings(max_examples=30)
@given(st.lists(_REQUEST, max_size=8), st.integers(1, 3))
def test_each_request_gets_what_it_would_alone(requests, threads):
    alone = [Echo().predict(*request) for request in requests]
    assert together(Echo(), *requests, threads=threads) == alone


def test_threads_take_equal_shares_at_once():
    model, both = Echo(), threading.Barrier(2)
    model.free = SimpleNamespace(wait=lambda seconds: both.wait(seconds) >= 0)
    together(model, *(([text], 1) for text in "abcd"), threads=2)
    assert sorted(model.batches) == [["a", "b"], ["c", "d"]]


def test_waiting_requests_share_a_batch():
    together(model := Echo(), (["a"], 1), (["b"], 2), (["c", "d"], 1))
    assert model.batches == [["a", "c", "d"], ["b"]]


def test_a_long_request_does_not_hold_up_a_short_one():
    together(model := Echo(), (["x" * 9000] * 5, 1), (["short"], 1))
    assert model.batches.index(["short"]) == 1


def test_a_text_that_fails_the_model_fails_only_its_request(caplog):
    before, failed, after = together(Echo(), (["a"], 1), (["boom gizli"], 1), (["b"], 1))
    assert (before[0].text, type(failed), after[0].text) == ("a", ModelError, "b")
    assert "the model failed: KeyError, in server.py" in caplog.text
    assert "gizli" not in caplog.text
