from pathlib import Path

import pytest

import niyet
from niyet import InputError
from support.command import NOISY, PRIOR, niyet_here, predictions, write
from support.toy_models import Prior

pytestmark = pytest.mark.usefixtures("bank")
SUITE = {"data": "bank.jsonl", "models": [PRIOR, "tfidf-svm"], "seeds": [0, 1], "device": "cpu"}


def test_shards_are_even_and_merge_into_the_whole_run():
    whole = niyet.run(**SUITE, out="whole")
    shards = [niyet.run(**SUITE, shard=f"{i}/5", out=f"part{i}") for i in range(1, 6)]
    assert [len(shard.jobs) for shard in shards] == [3, 3, 2, 2, 2]
    assert not shards[0].leaderboard.results
    done = niyet_here("merge", *(shard.out for shard in shards), "--out", "merged")
    assert (done.returncode, done.stderr) == (0, "12 jobs added to merged\n")
    assert predictions("merged") == predictions("whole")
    scores = [
        [r.scores for r in b.results] for b in (niyet.leaderboard("merged"), whole.leaderboard)
    ]
    assert scores[0] == scores[1]
    assert niyet.merge("part1", "merged") == 0


def test_a_shard_keeps_its_jobs_when_it_has_to_skip_a_dataset():
    write("card.yaml", "files: [other.jsonl]")
    write("s.yaml", f"models: [{PRIOR}]\ndatasets: [card.yaml, bank.jsonl]")

    def keys():
        jobs = niyet.run("s.yaml", shard="1/2", dry_run=True).jobs
        return [job.key for job in jobs if job.dataset == "bank"]

    without = keys()
    write("other.jsonl", Path("bank.jsonl").read_text())
    assert len(without) == 1
    assert keys() == without


def test_merging_adds_seeds_up():
    for seed in (0, 1):
        niyet.run(data="bank.jsonl", models=PRIOR, seeds=seed, out=str(seed))
    niyet.merge(["0", "1"])
    Prior.fits = []
    [entry] = niyet.results.store.Store(Path("results")).entries()
    assert list(entry.jobs) == [0, 1]
    niyet.run(data="bank.jsonl", models=PRIOR, seeds=[0, 1])
    assert not Prior.fits


def test_merging_a_folder_without_results_is_refused():
    with pytest.raises(InputError, match="no results in nowhere"):
        niyet.merge("nowhere")


@pytest.mark.parametrize("shard", ["0/2", "3/2", "2", "a/b", "1/0", ""])
def test_a_bad_shard_is_refused(shard):
    with pytest.raises(InputError, match="from 1 to N"):
        niyet.run(data="bank.jsonl", models=NOISY, shard=shard)
