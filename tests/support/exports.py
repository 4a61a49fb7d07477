"""What is read from a JSON export."""

import json
from collections import Counter

import niyet
from support.command import write


def load(content, name="a.json", **reading):
    return niyet.load_dataset(write(name, json.dumps(content)), **reading)


def spans(dataset):
    return [(row.text[e.start : e.end], e.type) for row in dataset.rows for e in row.entities]


def roles(dataset):
    return [(r.text[e.start : e.end], e.type, e.role) for r in dataset.rows for e in r.entities]


def splits(dataset):
    return Counter(row.split for row in dataset.rows)
