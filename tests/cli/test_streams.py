import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from niyet.cli.app import app
from support.command import environment, niyet_here, niyet_process, write

CHATTY = """
import atexit, ctypes, os, subprocess, sys
import numpy as np

def chatter():
    print("chatter from Python")
    print("chatter past sys.stdout", file=sys.__stdout__)
    ctypes.CDLL(None).puts(b"chatter from C")
    subprocess.run(["echo", "chatter from a child"])

chatter()
atexit.register(chatter)

class Model:
    def fit(self, examples, context):
        chatter()
        self.count = len(context.labels)
    def predict_proba(self, texts):
        os.write(1, b"chatter in predict\\n")
        return np.full((len(texts), self.count), 1 / self.count)
    def save(self, folder):
        (folder / "count.json").write_text(str(self.count))
    @classmethod
    def load(cls, folder):
        model = cls()
        model.count = int((folder / "count.json").read_text())
        return model
"""


def python(code, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    command = [sys.executable, "-c", f"import sys\n{code}\nfrom niyet.cli.main import main\nmain()"]
    return subprocess.run(command, text=True, env=environment(), **streams)


def test_what_is_printed_inside_a_command_goes_to_standard_error():
    write("chatty.py", CHATTY)
    code = "import niyet; niyet.convert = lambda *_, **k: __import__('chatty') and 'result'"
    done = python(f"{code}; sys.argv[1:] = ['convert', 'data']")
    assert (done.stdout, done.stderr.count("chatter")) == ("result", 8)


@pytest.mark.slow
def test_standard_output_holds_results_alone_whatever_a_model_prints(bank):
    write("chatty.py", CHATTY)
    for command in (
        f"run --model chatty:Model --data {bank}",
        "check-model chatty:Model",
        f"train --model chatty:Model --data {bank} --threshold 0 --out bot",
        "predict bot merhaba --trust-code --format json",
    ):
        done = niyet_process(*command.split())
        assert "chatter" not in done.stdout
        assert "chatter in predict" in done.stderr or command.startswith("train")
    assert json.loads(done.stdout)["text"] == "merhaba"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("arguments", [["--help"], ["convert", "data"]])
def test_a_full_standard_output_is_one_line_and_a_closed_pipe_is_none(arguments):
    code = f"import niyet; niyet.convert = lambda *_, **k: 'result'; sys.argv[1:] = {arguments}"
    with Path("/dev/full").open("w") as full:
        done = python(code, stdout=full)
    [line] = done.stderr.splitlines()
    assert (done.returncode, line.endswith("No space left on device")) == (1, True)
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as closed:
        assert python(code, stdout=closed).stderr == ""


@pytest.mark.parametrize("module", ["typer", "numpy"])
@pytest.mark.parametrize("raised", ["raise", "raise ImportError('initialization failed')"])
def test_ctrl_c_during_an_import_exits_with_130_and_no_traceback(module, raised):
    done = python(f"""
import signal
class Interrupting:
    def find_spec(self, name, *_):
        if name == {module!r}:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                {raised}
sys.meta_path.insert(0, Interrupting())
sys.argv[1:] = ["leaderboard"]
""")
    assert (done.returncode, done.stderr) == (130, "")


def test_no_command_ignores_a_second_value_of_an_option():
    options = [
        (name, option.opts[0])
        for name, command in typer.main.get_command(app).commands.items()
        for option in command.params
        if option.param_type_name == "option" and not (option.multiple or option.is_flag)
    ]
    assert ("run", "--encoding") in options
    for name, flag in options:
        done = niyet_here(name, flag, "1", f"{flag}=2")
        expected = f"error: {flag} takes one value, and was given '1' and '2'\n"
        assert (done.returncode, done.stderr) == (2, expected)


def test_the_same_value_twice_is_one_value(bank):
    assert niyet_here("convert", bank, "--to", "csv", "--to=csv").stdout.count("text,intent") == 1


@pytest.mark.parametrize(
    "command",
    [
        "run --model tfidf-svm --data bank.jsonl --out loop",
        "train --model tfidf-svm --data bank.jsonl --threshold 0 --out loop",
        "export-folds bank.jsonl --out loop",
        "init bank.jsonl --output loop",
        "merge results --out loop",
    ],
)
def test_a_loop_of_links_is_one_line(bank, command):
    Path("loop").symlink_to("loop")
    done = niyet_here(*command.split())
    [line] = done.stderr.splitlines()
    assert (done.returncode, "loop" in line) == (2, True)
