"""`tfidf-svm` with many intents: fitted in groups, and kept in the SVM's dual form."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.svm import LinearSVC

import niyet
from niyet import Context, Example
from niyet.inference.dual_head import DualHead
from niyet.models.families import tfidf_svm
from niyet.models.families.tfidf_svm import TfidfSvm
from support.utterances import write_jsonl


def made_up(intents):
    """Two to four rows an intent: its own word, a common one and a new one."""
    random = np.random.default_rng(0)

    def word():
        return "".join(random.choice(list("abcdefghijklmnoprstuvyz"), 7))

    common, own = [word() for _ in range(5)], [word() for _ in range(intents)]
    return [
        Example(f"{own[n]} {random.choice(common)} {word()}", f"intent_{n}")
        for n in range(intents)
        for _ in range(2 + n % 3)
    ]


@pytest.mark.parametrize("intents", [2, 3, 5, 41])
@pytest.mark.parametrize("most_weights", [1, 2**23])
def test_it_answers_as_one_svm_of_scikit_learns_does(intents, most_weights, monkeypatch, tmp_path):
    monkeypatch.setattr(tfidf_svm, "_MOST_WEIGHTS", most_weights)
    rows, model = made_up(intents), TfidfSvm(c=2)
    context = Context(labels=["unseen", *sorted({row.intent for row in rows})])
    model.fit(rows, context)
    assert isinstance(model.predictor.head, DualHead) == (most_weights == 1 and intents > 2)
    model.save(tmp_path)

    texts, features = [row.text[3:] for row in rows] + ["", "§"], model.predictor.features
    svm = LinearSVC(C=2, fit_intercept=False, class_weight="balanced", dual=True, random_state=0)
    svm.fit(features.transform([row.text for row in rows]), context.targets(rows))
    margins = svm.decision_function(features.transform(texts))
    margins = np.c_[-margins, margins] / 2 if intents == 2 else margins
    expected = np.pad(softmax(7 * margins, axis=1), [(0, 0), (1, 0)])
    np.testing.assert_allclose(model.predict_proba(texts), expected, atol=5e-4)
    np.testing.assert_array_equal(
        TfidfSvm.load(tmp_path).predict_proba(texts), model.predict_proba(texts)
    )


def test_an_export_of_the_dual_form_is_small_and_answers_the_same(monkeypatch, tmp_path):
    monkeypatch.setattr(tfidf_svm, "_MOST_WEIGHTS", 2**16)
    monkeypatch.setattr("niyet.inference.storage._BIG_MATRIX", 1)
    rows, saved, export = made_up(60), tmp_path / "saved", tmp_path / "export"
    niyet.train("tfidf-svm", data=write_jsonl(tmp_path / "rows.jsonl", rows), out=saved)
    niyet.export(saved, export)
    ngrams = TfidfSvm.load(saved).predictor.head.rows.shape[1]
    assert sum(path.stat().st_size for path in export.glob("*.safetensors*")) < ngrams * 60
    texts = [row.text[3:] for row in rows]
    np.testing.assert_array_equal(
        *(niyet.load_model(one).predict_proba(texts) for one in (saved, export))
    )
