"""Which jobs run side by side, on simulated machines."""

import json
import math
from dataclasses import replace
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

import niyet
from niyet.models.spec import ModelSpec, read_model
from niyet.results.schema import JobResult
from niyet.runs.demands import GIGABYTE, Capacity
from niyet.runs.jobs import Job, benchmark_for
from niyet.runs.suite import SuiteFile, read_suite
from support.command import write
from support.simulation import Profile, SimulatedPool

H100 = Capacity(cores=16, memory=128 * GIGABYTE, cards=(80 * GIGABYTE,))
SERVER = Capacity(cores=16, memory=64 * GIGABYTE)
# From docs/gpus.md: a step in milliseconds, and then a fit's time beside its steps.
STEPS, BESIDE_STEPS = {"bert": 5.15, "distilbert": 2.83, "albert": 3.63}, 15 - 2500 * 0.00515
DIET_FIT, DRIVER = 30 - 12 - 1, 73 - 28 - 2 * 16


@pytest.fixture(autouse=True)
def threads_are_not_chosen(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)


@cache
def benchmark(name, folds=3):
    return benchmark_for(niyet.load_dataset(name), dict(SuiteFile(folds=folds)))


def jobs_of(name, device="cpu", data="scld-synth", folds=3, **params):
    spec = ModelSpec(name, name, name, {}) if ":" in name else read_model(name)
    params = {**spec.params, **params}
    if params.get("checkpoint"):
        shape = {"num_hidden_layers": 6 if "distil" in name else 12, "hidden_size": 768}
        params["checkpoint"] = str(write(f"{name}/config.json", json.dumps(shape)).parent)
    spec = replace(spec, params=params, device=device, identity=repr([name, params]))
    return [Job(spec, benchmark(data, folds), fold, 0) for fold in range(folds)]


def simulated(jobs, capacity, profile=lambda job: Profile(fit=10), workers=None):
    pool = SimulatedPool(capacity, profile, workers)
    pool.results = pool.run(jobs)
    return pool


def most_at_once(pool, chosen=lambda attempt: True):
    attempts = list(filter(chosen, pool.attempts))
    return max(sum(b.start <= a.start < b.end for b in attempts) for a in attempts)


def thesis_gain(datasets, diets_card_use=STEPS["distilbert"] / 1000 * 1160 / DIET_FIT):
    """Two things weren't measured: how a first job's 12 further seconds divide, and how much of
    the card DIET uses. Each of its 1,160 steps is taken to be as much work as DistilBERT's.
    """

    def profile(job):
        start = {"imports": 6, "first": 6}
        if job.model.family == "diet":
            return Profile(DIET_FIT * job.training_rows / 1600, diets_card_use, around=1, **start)
        steps = 50 * math.ceil(job.training_rows / 32)
        return Profile(steps * STEPS[job.model.name] / 1000, 1, around=1 + BESIDE_STEPS, **start)

    names = [choice.model for choice, _ in read_suite("thesis").models]
    jobs = [
        job
        for name in names
        for data in datasets
        for job in jobs_of(name, "cuda", data, **{"epochs": 50} if name in STEPS else {})
    ]
    each = list(map(profile, jobs))
    in_turn = sum(p.fit + p.around + (p.imports + p.first) / 3 for p in each)
    return (DRIVER + in_turn) / (DRIVER + simulated(jobs, H100, profile).now)


@pytest.mark.parametrize("datasets", [["scld-synth"], ["bnkd-synth", "invd-synth", "scld-synth"]])
def test_the_thesis_suite_takes_half_the_time_on_a_simulated_h100(datasets):
    assert thesis_gain(datasets) >= 2


def test_two_jobs_fill_a_card_and_the_others_run_beside_them():
    jobs = jobs_of("bert", "cuda") + jobs_of("diet", "cuda") + jobs_of("tfidf-svm")
    pool = simulated(jobs, H100)
    assert most_at_once(pool, lambda attempt: attempt.job.model.name == "bert") == 2
    assert {attempt.job.model.name for attempt in pool.attempts if attempt.start == 0} == {
        job.model.name for job in jobs
    }


def test_the_next_worker_imports_while_the_last_one_trains():
    jobs = jobs_of("bert", "cuda") + jobs_of("albert", "cuda")
    pool = simulated(jobs, H100, lambda job: Profile(fit=10, imports=5), workers=1)
    assert pool.now == pytest.approx(5 + 6 * 10)


def test_every_card_has_a_job_however_few_the_cores():
    pool = simulated(jobs_of("bert", "cuda"), replace(H100, cores=2, cards=H100.cards * 3))
    assert sorted((a.start, a.worker.kind.card) for a in pool.attempts) == [(0, 0), (0, 1), (0, 2)]


@pytest.mark.parametrize(
    ("cores", "folds", "threads", "at_once"),
    [(1, 3, 1, 1), (2, 3, 2, 1), (3, 3, 3, 1), (4, 3, 2, 2), (16, 3, 5, 3), (16, 10, 2, 8)],
)
def test_the_folds_divide_the_cores(cores, folds, threads, at_once):
    pool = simulated(jobs_of("diet", folds=folds), replace(SERVER, cores=cores))
    assert {attempt.worker.kind.threads for attempt in pool.attempts} == {threads}
    assert most_at_once(pool) == at_once


@pytest.mark.parametrize(
    ("device", "small"),
    [("cpu", {"memory": 5 * GIGABYTE}), ("cuda", {"cards": (4 * GIGABYTE,)})],
)
def test_jobs_that_would_not_fit_together_take_turns(device, small):
    assert most_at_once(simulated(jobs_of("bert", device), H100)) > 1
    assert most_at_once(simulated(jobs_of("bert", device), replace(H100, **small))) == 1


def test_a_full_card_stops_no_other_card():
    capacity = replace(H100, cards=H100.cards * 2)
    jobs = jobs_of("bert", "cuda", folds=10)
    pool = simulated(jobs, capacity, lambda job: Profile(fit=10, card_memory=50 * GIGABYTE))
    assert pool.now == pytest.approx(5 * 10)


def test_a_users_class_never_runs_beside_itself_unless_workers_are_asked_for():
    jobs = jobs_of("own:Model", rate=1) + jobs_of("own:Model", rate=2)
    assert most_at_once(simulated(jobs, SERVER)) == 1
    assert most_at_once(simulated(jobs, SERVER, workers=4)) == 4


def test_a_users_class_has_its_card_to_itself():
    pool = simulated(jobs_of("own:Model", "cuda") + jobs_of("diet", "cuda"), H100)
    assert not any(attempt.beside for attempt in pool.attempts if ":" in attempt.job.model.name)


def test_a_frozen_encoders_folds_stay_in_the_process_that_has_their_vectors():
    jobs = jobs_of("minilm-frozen") + jobs_of("diet")
    pool = simulated(jobs, SERVER, lambda job: Profile(fit=1, first=100))
    own = [attempt for attempt in pool.attempts if attempt.job.model.family == "frozen"]
    assert [round(attempt.end - attempt.start) for attempt in own] == [101, 1, 1]


@pytest.mark.parametrize(
    ("host", "workers", "seconds"),
    [("api.example", None, 60), ("api.example", 4, 60), ("127.0.0.1", None, 90)],
)
def test_llms_take_turns_at_an_endpoint_and_need_no_core_unless_it_is_here(host, workers, seconds):
    jobs = jobs_of("diet")
    for name in "ab":
        params = {"model": name, "base_url": f"http://{host}/v1"}
        jobs += jobs_of(str(write(f"{name}.yaml", json.dumps({"family": "llm", "params": params}))))
    pool = simulated(jobs, replace(SERVER, cores=2), workers=workers)
    assert most_at_once(pool, lambda attempt: attempt.job.model.family == "llm") == 1
    assert pool.now == pytest.approx(seconds)


def test_jobs_that_are_shorter_than_a_start_share_one_process():
    assert most_at_once(simulated(jobs_of("tfidf-svm", data="bnkd-mini"), SERVER)) == 1
    assert most_at_once(simulated(jobs_of("tfidf-svm", data="bnkd-synth"), SERVER)) == 3


MODELS = ["bert", "diet", "tfidf-svm", "niyet-instant", "own:Model"]


@given(
    st.integers(1, 40),
    st.integers(0, 3),
    st.none() | st.integers(1, 5),
    st.dictionaries(st.sampled_from(MODELS), st.tuples(*[st.integers(1, 64)] * 3), min_size=1),
)
def test_on_any_machine_every_job_ends_with_the_threads_that_it_has_alone(
    cores, cards, workers, needs
):
    capacity = Capacity(cores, 64 * GIGABYTE, (64 * GIGABYTE,) * cards)

    def profile(job):
        seconds, memory, card_memory = needs[job.model.name]
        return Profile(seconds, 0.5, memory * GIGABYTE, card_memory * GIGABYTE)

    devices = {name: "cuda" if cards and name != "tfidf-svm" else "cpu" for name in needs}
    jobs = [job for name in needs for job in jobs_of(name, devices[name])]
    pool = simulated(jobs, capacity, profile, workers)
    assert all(isinstance(pool.results[job], JobResult) for job in jobs)
    assert most_at_once(pool) <= (workers or max(cores, cards) + cards)
    for job, attempt in {attempt.job: attempt for attempt in pool.attempts}.items():
        [alone] = simulated([job], capacity, profile, workers).attempts
        assert attempt.worker.kind.threads == alone.worker.kind.threads
        assert bool(pool.results[job].record.shared_costs) >= bool(attempt.beside)
        # Only the memory that a job has to itself may be met by cutting its batches.
        assert not ("host" in attempt.own and attempt.beside)
