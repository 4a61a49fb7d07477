"""Reads the manual's Markdown, and compares a command's output with what a page shows."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
_NUMBER = re.compile(r"[+-]?\d+\.\d+")
_MACHINE = {
    r"[\d,.]+(\s+(ms|s|min|kB|MB|GB)|/s)\b": "COST",
    r"(?m)  yes$": "",  # who is Pareto-optimal, and who cheapest, depends on the times
    r"(cheapest [^.]*?\sis)\s+\S+": r"\1",
    r"(measured on) .*": r"\1",
    r"-{2,}": "--",
    r"(\.\d{3})\d+": r"\1",  # a float's last digits, in JSON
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


def transcript(page):
    """Each `$ command` of the console blocks, with the output shown under it."""
    steps = re.split(r"(?m)^\$ (.*)\n", "".join(blocks(page, "console")))[1:]
    return list(zip(steps[::2], steps[1::2], strict=True))


def files(page):
    """The blocks whose first line names a file, as `# suite.yaml` does."""
    codes = blocks(page, "yaml", "yml", "csv", "python")
    named = (re.match(r"# ([\w-]+\.\w+)\n", code) for code in codes)
    return {found[1]: found.string for found in named if found}


def cut_like(shown, printed):
    """A line `...` stands for all but so many of the first and the last lines."""
    lines, printed_lines = shown.splitlines(keepends=True), printed.splitlines(keepends=True)
    if ELLIPSIS not in lines:
        return printed
    first = lines.index(ELLIPSIS)
    last = len(lines) - first - 1
    return "".join([*printed_lines[:first], ELLIPSIS, *printed_lines[len(printed_lines) - last :]])


def masked(output):
    """The words, less all that depends on the machine. That includes where a line wraps."""
    for pattern, mask in _MACHINE.items():
        output = re.sub(pattern, mask, output)
    return output.split()


def alike(shown, printed, tolerance):
    """Whether the words are equal, and decimals within `tolerance` units of their last digit."""
    ours, theirs = " ".join(masked(shown)), " ".join(masked(printed))
    numbers = zip(_NUMBER.findall(ours), _NUMBER.findall(theirs), strict=True)
    return _NUMBER.sub("#", ours) == _NUMBER.sub("#", theirs) and all(
        abs(int(a.replace(".", "")) - int(b.replace(".", ""))) <= tolerance for a, b in numbers
    )
