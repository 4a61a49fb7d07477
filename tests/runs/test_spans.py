"""Which entities a run's span F1 counts."""

import pytest

import niyet
from support.command import write
from support.utterances import write_jsonl

MODEL = """
import niyet

class Fixed:
    def fit(self, examples, context): ...

    def predict_proba(self, texts):
        return [[0.5, 0.5] for _ in texts]

    def predict_entities(self, texts):
        return [[niyet.Entity(0, 3, "şehir", role="kalkış")] for _ in texts]
"""
CITY = {"start": 0, "end": 3, "type": "şehir"}


def rows(letters, **fields):
    return [{"text": f"van {c * 9}", "intent": "ab"[ord(c) % 2], **fields} for c in letters]


def span_f1(records, **options):
    write("fixed.py", MODEL)
    model = write("fixed.yaml", "family: fixed:Fixed")
    data = write_jsonl(model.parent / "bot.jsonl", records)
    [result] = niyet.run(data=data, models=model, **options).leaderboard.results
    return result.scores.get("span_f1")


@pytest.mark.parametrize(("role", "score"), [("kalkış", 1), ("varış", 0), (None, 1)])
def test_a_role_must_be_right_where_the_rows_have_roles(role, score):
    assert span_f1(rows("abcdefghij", entities=[CITY | {"role": role}])) == score


def test_unannotated_rows_are_not_scored():
    unannotated = rows("klmn", niyet_annotated=False)
    assert span_f1(rows("abcdefghij", entities=[CITY]) + unannotated) == 1


def test_test_rows_without_any_entities_give_no_score():
    train = rows("abcdefghij", entities=[CITY], split="train")
    assert span_f1(train + rows("klmn", split="test"), split="official") is None
