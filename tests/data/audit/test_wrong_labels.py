"""The rows that are listed as mislabelled, against labels that were swapped at random."""

import random
from dataclasses import replace
from pathlib import Path

import pytest

import niyet
from niyet.data.audit.findings import IndexedDataset, grouped
from niyet.data.audit.wrong_labels import find_suspects, likely_wrong


def listed_and_swapped(dataset, intents, size, seed, noise):
    """In a draw of `intents` intents, with up to `size` rows each."""
    chance = random.Random(f"{seed} {intents} {size}")
    train = [row for row in dataset.rows if row.split in ("train", None)]
    by_intent = grouped((row.intent for row in train), train)
    enough = sorted(name for name, rows in by_intent.items() if len(rows) >= 10)
    names = chance.sample(enough, min(intents, len(enough)))
    rows = [r for n in names for r in chance.sample(by_intent[n], min(size, len(by_intent[n])))]
    swapped = chance.sample(range(len(rows)), round(noise * len(rows)))
    for at in swapped:
        others = [name for name in names if name != rows[at].intent]
        rows[at] = replace(rows[at], intent=chance.choice(others))
    suspects = find_suspects(IndexedDataset(replace(dataset, rows=tuple(rows)), 3))
    listed = {case.rows[0] for case in likely_wrong(suspects)[1]}
    return listed, {rows[at] for at in swapped}, len(rows)


def measured(name, intents, size, draws):
    """Pooled precision and recall, and the share of rows that is listed where none was swapped."""
    dataset, seeds = niyet.load_dataset(name), range(3000, 3000 + draws)
    noisy = [listed_and_swapped(dataset, intents, size, seed, 0.05) for seed in seeds]
    clean = [listed_and_swapped(dataset, intents, size, seed, 0) for seed in seeds]
    found = sum(len(listed & swapped) for listed, swapped, _ in noisy)
    precision = found / sum(len(listed) for listed, _, _ in noisy)
    recall = found / sum(len(swapped) for _, swapped, _ in noisy)
    alarms = sum(len(listed) for listed, _, _ in clean) / sum(rows for _, _, rows in clean)
    print(
        f"{name} {intents} x {size}: {precision:.0%} right, {recall:.0%} found, {alarms:.2%} clean"
    )
    return precision, recall, alarms


def test_most_listed_rows_are_swapped_ones_and_a_clean_set_has_next_to_none():
    precision, recall, alarms = measured("invd-synth", 10, 25, draws=6)
    assert precision >= 2 / 3
    assert recall >= 0.3
    assert alarms <= 0.005


def test_among_the_samples_rows_the_wrong_label_is_listed_and_no_hard_row_is():
    tickets = niyet.load_dataset(Path(__file__).parents[3] / "docs/tickets.csv")
    text = "Robot değil, gerçek biriyle konuşmak istiyorum"
    suspects = find_suspects(IndexedDataset(tickets, 3))
    _, [case] = likely_wrong(suspects)
    assert (case.rows[0].text, case.note) == (text, "reads like temsilci")
    assert len(suspects) > 5


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "intents", "size", "draws", "least_recall"),
    [
        ("massive-tr", 60, 10, 20, 0.15),
        ("massive-tr", 60, 50, 3, 0.55),
        ("massive-tr", 20, 10, 30, 0.25),
        ("massive-tr", 6, 10, 60, 0.2),
        ("massive-tr", 6, 25, 30, 0.5),
        ("massive-tr", 20, 1000, 2, 0.7),
        ("banking77", 77, 10, 10, 0.4),
        ("banking77", 77, 50, 3, 0.7),
        ("banking77", 20, 10, 30, 0.4),
    ],
)
def test_two_thirds_of_the_listed_rows_are_swapped_ones(
    real_data, name, intents, size, draws, least_recall
):
    precision, recall, alarms = measured(name, intents, size, draws)
    assert precision >= 2 / 3
    assert recall >= least_recall
    assert alarms <= 0.005
