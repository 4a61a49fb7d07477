import pytest

import niyet
from support.utterances import write_jsonl


@pytest.fixture(scope="session")
def train_once(tmp_path_factory):
    """Trains tfidf-svm on some rows, for tests that only read the model."""

    def trained(rows, **options):
        folder = tmp_path_factory.mktemp("trained")
        data = write_jsonl(folder / "rows.jsonl", rows)
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("NIYET_IN_PROCESS", "1")
            niyet.train("tfidf-svm", data, folder / "bot", progress=False, **options)
        return folder / "bot"

    return trained
