"""What every built-in family has to do. Real Rasa has tests of its own."""

import numpy as np
import pytest

from niyet import Example
from niyet.models.hardware import seed_everything
from niyet.models.registry import builtin_family, import_class
from niyet.models.spec import read_model
from support.utterances import EXAMPLES, LABELS, SMALL_DIET, TEXTS, context

NAMES = ["10", "2", "NA", "faq/ücret", "no", "şifre"]


@pytest.fixture(
    params=[
        *("tfidf-svm", "frozen", "finetune", "instant", "blend"),
        *("diet", "diet-fast", "diet-lm", "knn", "knn-lm"),
    ]
)
def make(request, checkpoint):
    params = {
        "tfidf-svm": {},
        "frozen": {"checkpoint": str(checkpoint())},
        "finetune": {"checkpoint": str(checkpoint()), "learning_rate": 3e-3, "precision": "fp32"},
        "instant": {"checkpoint": str(checkpoint())},
        "blend": {"checkpoint": str(checkpoint()), "learning_rate": 3e-3, "precision": "fp32"},
        "knn": {},
        "knn-lm": {"checkpoint": str(checkpoint()), "examples": 1},  # its vectors are random
        "diet": SMALL_DIET,
        "diet-fast": {**read_model("diet-fast").params, "epochs": 30},
        "diet-lm": {**SMALL_DIET, "checkpoint": str(checkpoint())},
    }[request.param]
    family = builtin_family(request.param) or builtin_family(request.param.split("-")[0])

    def fitted(examples=EXAMPLES, **fields):
        model = import_class(family.target)(**params)
        model.fit(examples, context(**fields))
        return model

    return fitted


def test_columns_follow_the_labels_even_where_some_have_no_example(make):
    labels = ["absent", *reversed(LABELS), "zero"]
    probabilities = make(labels=labels).predict_proba(TEXTS)
    assert probabilities.shape == (len(TEXTS), 5)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)
    answers = [labels[column] for column in probabilities.argmax(axis=1)]
    assert np.mean([a == e.intent for a, e in zip(answers, EXAMPLES, strict=True)]) > 0.9


def test_two_intents_of_one_row_each_are_enough(make):
    examples = [EXAMPLES[0], EXAMPLES[-1]]
    probabilities = make(examples).predict_proba([example.text for example in examples])
    assert [LABELS[column] for column in probabilities.argmax(axis=1)] == ["kart_iptal", "şifre"]


def test_odd_texts_get_an_answer_that_does_not_depend_on_the_batch(make):
    model, texts = make(), ["", "👍", "asdfgh", "[SEP] <s>", "kart " * 1500, TEXTS[0]]
    alone = np.vstack([model.predict_proba([text]) for text in texts])
    assert np.isfinite(alone).all()
    np.testing.assert_allclose(model.predict_proba(texts), alone, atol=1e-4)


def test_the_seed_alone_decides_the_result(make, request):
    def predictions(seed, global_seed):
        seed_everything(global_seed)
        return make(seed=seed).predict_proba(TEXTS)

    first = predictions(seed=1, global_seed=5)
    np.testing.assert_array_equal(predictions(seed=1, global_seed=6), first)
    # These solve a convex problem on all their rows, or none, so no seed moves them.
    if request.node.callspec.id not in ("tfidf-svm", "frozen", "knn", "knn-lm"):
        assert not np.allclose(predictions(seed=2, global_seed=5), first, rtol=1e-3, atol=0)


def test_a_saved_model_gives_the_same_answers_and_names(make, tmp_path):
    renamed = [Example(e.text, NAMES[number // 10]) for number, e in enumerate(EXAMPLES)]
    model = make(renamed, labels=NAMES)
    model.save(tmp_path / "saved")
    loaded = type(model).load(tmp_path / "saved")
    assert loaded.labels == NAMES
    texts = [*TEXTS, "ÇOCUK ŞANLIURFA'DAN zürafa"]
    np.testing.assert_allclose(loaded.predict_proba(texts), model.predict_proba(texts), atol=1e-5)
    assert not {p.suffix for p in (tmp_path / "saved").rglob("*")} & {".bin", ".pkl", ".pt"}
