"""SmolLM2-135M-Instruct behind real servers, on loopback. It is too weak to rank."""

import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import niyet
from niyet.models.nn.checkpoints import checkpoint_folder
from support.llm_servers import llama_cpp, transformers_serve, write_gguf
from support.utterances import write_jsonl

pytestmark = pytest.mark.slow
INTENTS = ("age_limit", "exchange_rate", "pin_blocked")


@pytest.fixture
def smol():
    try:
        return checkpoint_folder("HuggingFaceTB/SmolLM2-135M-Instruct", None)
    except niyet.UnavailableError as error:
        pytest.skip(str(error))


@pytest.fixture
def run(real_data):
    """On three intents of BANKING77."""
    rows = niyet.load_dataset("banking77-10shot").rows

    def on_a_draw(tested, out="results", **params):
        draw = [
            {"text": row.text, "intent": intent, "split": split}
            for intent in INTENTS
            for split, count in (("train", 10), ("test", tested))
            for row in [row for row in rows if (row.intent, row.split) == (intent, split)][:count]
        ]
        params = {"examples": 3, "concurrency": 2, "price": {"input": 1, "output": 2}} | params
        model = write_jsonl(Path("smol.yaml"), [{"family": "llm", "params": params}])
        data = write_jsonl(Path("draw.jsonl"), draw)
        return niyet.run(data=data, models=model, split="official", out=out, progress=False)

    return on_a_draw


def test_llama_cpp_keeps_to_the_schema_and_gives_confidences(run, smol, monkeypatch):
    pytest.importorskip("gguf")
    if not (program := shutil.which("llama-server")):
        pytest.skip("needs llama.cpp's llama-server on the PATH")
    flags = ["--ctx-size", "512", "--parallel", "1", "--threads", "1", "--api-key", "right"]
    with llama_cpp(program, write_gguf(smol, Path("smol.gguf")), *flags) as url:
        endpoint = {"model": "smol", "base_url": url, "api_key_env": "SMOL_KEY"}
        monkeypatch.setenv("SMOL_KEY", "wrong")
        assert "refused the key" in run(4, **endpoint).failed[0].error
        monkeypatch.setenv("SMOL_KEY", "right")
        assert "prompt is too long" in run(4, **endpoint, examples=30).failed[0].error
        [result] = run(4, **endpoint).leaderboard.results
    usage = result.usage
    assert (result.n, usage.invalid_answers) == (12, 0)
    assert result.scores["accuracy"] > 1 / 3
    assert 100 < usage.input_tokens < 400 and 5 < usage.output_tokens < 30
    assert 1000 * usage.price_per_1000 == pytest.approx(
        usage.input_tokens + 2 * usage.output_tokens
    )
    files = Path("results/jobs").glob("*.parquet")
    confidences = [row[0] for row in pq.read_table(next(files))["probabilities"].to_pylist()]
    assert len(set(confidences)) > 6 and max(confidences) < 1

    [cached] = run(4, "again", **endpoint).leaderboard.results  # the server has gone
    assert (cached.scores, cached.usage) == (result.scores, usage)
    assert cached.costs["latency_ms"] == result.costs["latency_ms"]


def test_transformers_serve_ignores_the_schema_and_its_free_text_counts_as_wrong(run, smol):
    with transformers_serve(smol) as url:
        [result] = run(1, model=str(smol), base_url=url, max_tokens=12).leaderboard.results
    assert (result.n, result.usage.input_tokens > 100) == (3, True)
    assert result.scores["accuracy"] <= 1 - result.usage.invalid_answers < 1
