"""Reads the manual's Markdown, and compares a command's output with what a page shows."""

import re
from itertools import zip_longest
from pathlib import Path

ROOT = Path(__file__).parents[2]
_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
_NUMBER = re.compile(r"[+-]?\d+\.\d+")
_MACHINE = {
    r"[\d,.]+( ms| s| min| kB| MB| GB|/s)\b": "COST",
    r"(?m)  yes$": "",  # who is Pareto-optimal, and who cheapest, depends on the times
    r"(cheapest .*? is) \S+": r"\1",
    r"(measured on) .*": r"\1",
    r"-{2,}": "--",
}
ELLIPSIS = "...\n"


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, *languages):
    return [code for language, code in _BLOCK.findall(text_of(page)) if language in languages]


def prose(page):
    return _BLOCK.sub("", text_of(page))


def code_spans(text):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", text)]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def tables(page, heading):
    """Those between a heading and the next, each as rows of cells, with the header first."""
    [section] = re.findall(rf"(?ms)^#+ {re.escape(heading)}\n(.*?)(?=^#|\Z)", prose(page))
    found = []
    for table in re.findall(r"(?m)(?:^\|.*\n)+", section):
        header, _, *rows = (re.split(r"(?<!\\)\|", line)[1:-1] for line in table.splitlines())
        found.append([[cell.strip() for cell in row] for row in (header, *rows)])
    return found


def transcript(page):
    """Each `$ command` of the console blocks, with the output shown under it."""
    steps = re.split(r"(?m)^\$ (.*)\n", "".join(blocks(page, "console")))[1:]
    return list(zip(steps[::2], steps[1::2], strict=True))


def cut_like(shown, printed):
    """An output that ends in `...` shows only the first lines."""
    if not shown.endswith(ELLIPSIS):
        return printed
    return "".join(printed.splitlines(keepends=True)[: shown.count("\n") - 1]) + ELLIPSIS


def masked(output):
    """The lines, less all that depends on the machine."""
    for pattern, mask in _MACHINE.items():
        output = re.sub(pattern, mask, output)
    return [" ".join(line.split()) for line in output.splitlines()]


def differences(shown, printed, tolerance):
    """The pairs of lines that differ, by over `tolerance` units of a decimal's last digit."""

    def alike(ours, theirs):
        numbers = zip(_NUMBER.findall(ours), _NUMBER.findall(theirs), strict=False)
        return _NUMBER.sub("#", ours) == _NUMBER.sub("#", theirs) and all(
            abs(int(a.replace(".", "")) - int(b.replace(".", ""))) <= tolerance for a, b in numbers
        )

    pairs = zip_longest(masked(shown), masked(printed), fillvalue="(no line)")
    return [pair for pair in pairs if not alike(*pair)]
