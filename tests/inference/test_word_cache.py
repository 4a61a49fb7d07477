from niyet.inference.word_cache import word_cache


def test_it_keeps_only_its_latest_short_words():
    calls, long = [], "x" * 1000
    cached = word_cache(2)(lambda word: calls.append(word) or len(word))
    words = ["a", long, "a", long, "bb", "ccc", "a"]
    assert list(map(cached, words)) == list(map(len, words))
    assert calls == ["a", long, long, "bb", "ccc", "a"]
