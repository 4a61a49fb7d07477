from itertools import combinations

import numpy as np

from niyet.scoring.bootstrap import ALPHA, Estimate, rank_margins


def test_a_gap_passes_its_margin_just_when_holms_steps_reject_the_pair():
    random, mixed = np.random.default_rng(0), 0
    for count in random.integers(2, 9, 100):
        found = [
            Estimate(value, random.normal(value, random.uniform(0.002, 0.02), 50), (0, 1), 0.001)
            for value in random.normal(0.8, 0.03, count)
        ]
        gaps = {(a, b): found[a] - found[b] for a, b in combinations(range(count), 2)}
        left = sorted(gaps, key=lambda pair: gaps[pair].p_value)
        while left and gaps[left[0]].p_value < ALPHA / len(left):
            left.pop(0)
        margins = rank_margins(found)
        assert {pair for pair, gap in gaps.items() if abs(gap.value) <= margins[pair]} == set(left)
        mixed += 0 < len(left) < len(gaps)
    assert mixed > 50
