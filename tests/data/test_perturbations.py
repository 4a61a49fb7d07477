import pytest
from hypothesis import given
from hypothesis import strategies as st

from niyet.data.perturbations import PERTURBATIONS, perturb
from niyet.text import turkish

TEXT = "İzmir'de ılık mı, 1.250,50 TL çekiyorum!"


@pytest.mark.parametrize(
    ("style", "expected"),
    [
        ("plain", "Izmir'de ilik mi, 1.250,50 TL cekiyorum!"),
        ("upper", "İZMİR'DE ILIK MI, 1.250,50 TL ÇEKİYORUM!"),
        ("bare", "İzmirde ılık mı 1.250,50 TL çekiyorum"),
        ("chat", "izmirde ılıkmı, 1.250,50 tl çekiyom!"),
        ("slips", "İzmr'de ılık mı, 1.250,50 TL çekiyorum!"),
    ],
)
def test_what_each_style_makes_of_a_text_is_pinned(style, expected):
    assert perturb(TEXT, style) == expected


def test_chat_spelling(monkeypatch):
    monkeypatch.setattr("niyet.data.perturbations.CHAT_RULE_PROBABILITY", 1)
    text = "Merhaba, bir şey soracağım: geliyor musun, yoksa ben de bakayım mı? Değilim, birlikte"
    assert (
        perturb(text, "chat")
        == "mrb, bişey sorıcam: geliyomusun, yoksa bende bakımmı? diilim, birlikte"
    )


def test_a_slip_hits_a_key_beside_the_right_one():
    slipped = {perturb(f"şşş {number}", "slips").split()[0] for number in range(300)}
    assert set("".join(slipped)) == set("şlipğç")
    assert {len(word) for word in slipped} == {2, 3, 4}


@given(st.text(), st.sampled_from(sorted(PERTURBATIONS)))
def test_any_text_is_retyped_the_same_way_every_time(text, style):
    assert perturb(text, style) == perturb(text, style)


@given(st.text("abcçdeğhıiIİoöŞuü .,'?"))
def test_case_and_punctuation_leave_a_duplicate(text):
    text += " ya"
    for style in ("upper", "bare"):
        assert turkish.duplicate_key(perturb(text, style)) == turkish.duplicate_key(text)
    assert perturb(text, "plain").isascii()
