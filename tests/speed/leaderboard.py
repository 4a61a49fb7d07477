"""How long the table and the page take for 50 models on six datasets, of simulated answers.

The peer is pyarrow merely reading the same files, in a process of its own.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from niyet.data.perturbations import PERTURBATIONS
from niyet.runs.costs import hardware
from support.browser import chromium, wait_for_charts
from support.results import Simulated

# Rows and intents: the shapes of the built-in sets.
SHAPES = {
    "massive": (16_521, 60),
    "bnkd": (6500, 419),
    "invd": (3900, 134),
    "scld": (2400, 122),
    "xsid": (800, 16),
    "mini": (300, 25),
}
READ = "import glob, sys, pyarrow.parquet as q\nfor f in glob.glob(sys.argv[1] + '/jobs/*'): "
READ += "q.ParquetFile(f).read()"


def fill(folder, models, retyped):
    for name, (rows, intents) in SHAPES.items():
        data = Simulated(name, rows, intents, folder)
        for number in range(models):
            skill = 0.55 + 0.35 * number / models
            typed = [(style, skill - 0.05) for style in PERTURBATIONS if retyped]
            data.add(
                f"model-{number}", skill, latency=1 + number * 7 % 50, typed=typed, out_of_scope=100
            )


def seconds(rounds, *arguments):
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def time_page(file):
    with chromium() as browser:
        for view, table in (
            ("", "mean-tr"),
            ("data=bnkd", "ranking"),
            ("data=bnkd&model=model-0", "intents"),
        ):
            page = browser.new_page()
            start = time.perf_counter()
            page.goto(f"{file.as_uri()}#{view}")
            page.locator(f"#{table} thead button").nth(1).dispatch_event("click")
            page.wait_for_selector(f"#{table} th[aria-sort]")
            usable = time.perf_counter() - start
            wait_for_charts(page)
            drawn = time.perf_counter() - start
            print(
                f"{table}: loaded and sorted in {usable:.2f} s, all charts drawn in {drawn:.2f} s"
            )
            page.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=50)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--retyped", action="store_true", help="with all five retyped sets")
    parser.add_argument("--folder", type=Path, help="keep the results here, and use them again")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, page = options.folder or Path(scratch, "results"), Path(scratch, "page.html")
        if not folder.exists():
            fill(folder, options.models, options.retyped)
        print(hardware("cpu"))
        command = ["-m", "niyet", "leaderboard", folder]
        read, table = (seconds(options.rounds, *what) for what in (["-c", READ, folder], command))
        print(f"table: {table:.2f} s, {table / read:.1f} times the {read:.2f} s of reading alone")
        written = seconds(1, *command, "--output", page)
        print(f"page: written in {written:.2f} s, {page.stat().st_size / 1e6:.1f} MB")
        time_page(page)


if __name__ == "__main__":
    main()
