"""What is asked, and how a reply is read."""

import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from niyet import Example, InputError
from niyet.models.families.llm import LlmParameters
from niyet.models.families.llm.cache import Completion
from niyet.models.families.llm.prompt import Prompter
from niyet.models.spec import read_model
from support.chat_server import saying
from support.utterances import EXAMPLES, LABELS, context

PARAMS = LlmParameters(model="stand-in", base_url="http://127.0.0.1:1/v1", examples=3)
PROMPTER = Prompter(PARAMS, EXAMPLES, context())


def answer(content, prompter=PROMPTER):
    return prompter.answer(Completion(content, (), False, None, None, 0))


def test_the_fixed_part_comes_first_with_the_descriptions_and_then_the_nearest_rows(fitted, server):
    described = {"intent_descriptions": {"bakiye": "Asks for\nthe balance."}}
    fitted(examples=2, fields=described).predict_proba(["şifremi unuttum ben", "bakiye"])
    first, second = server.requests
    assert first.body["messages"][0] == second.body["messages"][0]
    assert first.body["messages"][0]["content"].endswith(
        "- bakiye: Asks for the balance.\n- kart_iptal\n- şifre"
    )
    assert first.examples == [("şifremi unuttum", "şifre"), ("lütfen şifremi unuttum", "şifre")]
    assert (first.path, first.offered) == ("/v1/chat/completions", [*LABELS, "none"])
    assert fitted.warnings == ["these intents have no description: kart_iptal, şifre"]


@given(st.lists(st.text() | st.sampled_from(["{examples}", "\n\n", '"', "\\1"])).map("".join))
def test_a_message_changes_nothing_but_its_own_line(text):
    [plain, odd] = (request.prompt.split("\n") for request in PROMPTER.requests(["x", text]))
    assert len(odd) == len(plain)
    assert json.loads(odd[-1]) == text


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('{"intent": "\\u015fifre"}', "şifre"),
        ('<think>{"intent": "şifre"}?</think>\n```json\n{"intent": "bakiye"}\n```', "bakiye"),
        (" Bakiye\n", "bakiye"),
        ('{"intent": null}', "none"),
        ('{"intent": "None"}', "none"),
        ('{"intent": "kredi"}', None),
        ('{"intent": ["bakiye"]}', None),
        ('You wrote {"intent": "bakiye"}', None),
        ("I think that it is bakiye.", None),
        ("[" * 5000, None),
        ("", None),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_only_an_intent_or_none_is_an_answer(content, expected):
    assert answer(content) == expected


def test_intents_may_be_named_like_none_or_like_numbers():
    labels = ["None", "10", "null"]
    prompter = Prompter(PARAMS, [Example(name, name) for name in labels], context(labels=labels))
    replies = ['{"intent": "None"}', '{"intent": 10}', "null", '{"intent": "none_of_these"}']
    assert [answer(one, prompter) for one in replies] == [*labels, prompter.none]


@pytest.mark.parametrize(
    ("logprob", "expected"), [(-0.1, math.exp(-0.2)), (-9999, 1.001 / 3), (None, 1)]
)
def test_the_confidence_is_that_of_the_intents_own_tokens(fitted, server, logprob, expected):
    # The intent's six bytes are in two of the five tokens.
    server.respond = lambda request: saying(request, '{"intent": "şifre"}', logprob=logprob)
    [row] = fitted().predict_proba(["parola"])
    assert (LABELS[row.argmax()], row.max(), row.sum()) == pytest.approx(("şifre", expected, 1))


def test_hundreds_of_intents_get_a_shortlist_of_the_nearest(fitted, server):
    rows = [Example(f"konu {number:03}", f"i{number:03}") for number in range(200)]
    model = fitted(rows, {"labels": [row.intent for row in rows]})
    model.predict_proba(["konu 177"])
    [reply], [request] = model.replies(["konu 177"]), server.requests
    assert (len(reply.shortlist), "i177" in reply.shortlist) == (50, True)
    assert request.offered == [*reply.shortlist, "none"]
    assert "i177" not in request.body["messages"][0]["content"]


def test_an_encoder_finds_other_examples_than_trigrams_do(fitted, server, checkpoint):
    for params in ({}, {"checkpoint": str(checkpoint())}):
        fitted(**params).predict_proba([EXAMPLES[7].text])
    trigrams, encoder = (request.examples for request in server.requests)
    assert trigrams[0] == encoder[0] == (EXAMPLES[7].text, EXAMPLES[7].intent)
    assert trigrams != encoder


def test_a_template_and_other_fields_replace_ours(fitted, server):
    server.respond = lambda request: saying(request, "bakiye")
    template = 'Seç: {intents} {"a": 1}\n\nÖrnekler: {examples}\n\nMesaj: {message}'
    request = {"logprobs": None, "reasoning_effort": "low"}
    fitted(template=template, examples=0, request=request).predict_proba(["para"])
    body = server.requests[0].body
    assert [one["content"] for one in body["messages"]] == [
        'Seç: - bakiye\n- kart_iptal\n- şifre {"a": 1}',
        'Mesaj: "para"',
    ]
    assert body.keys() & {"logprobs", "top_logprobs", "reasoning_effort"} == {"reasoning_effort"}


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"template": "{mesage} {examples}"}, "did you mean 'message'"),
        ({"template": "prompt.txt"}, "the prompt's own text"),
        ({"template": "{message}"}, "lacks {examples}"),
        ({"request": {"n": 5}}, "can't set 'n'"),
        ({"spending_limit": 1}, "needs a price"),
    ],
)
def test_a_mistake_in_the_yaml_is_named(server, params, message):
    with pytest.raises(InputError, match=message):
        read_model(str(server.model(**params)))
