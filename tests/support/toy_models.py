"""Two-method models that show what the harness does."""

import hashlib
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil

# Niyet imports a model's module afresh, so what the tests look at is kept outside this one.
_state = vars(sys).setdefault("toy_state", {"fits": [], "calls": 0})


def _shared(name):
    return property(lambda _: _state[name], lambda _, value: _state.update({name: value}))


class _Watched(type):
    fits, calls = _shared("fits"), _shared("calls")


class Prior(metaclass=_Watched):
    """Answers with each intent's share of the training rows."""

    def __init__(self, smoothing=1.0, table=None):
        self.smoothing = smoothing

    def fit(self, examples, context):
        Prior.fits.append((examples, context))
        counts = np.bincount(context.targets(examples), minlength=len(context.labels))
        self.shares = (counts + self.smoothing) / (counts + self.smoothing).sum()

    def predict_proba(self, texts):
        return np.tile(self.shares, (len(texts), 1))


class Noisy:
    """Reads the intent off the start of the text, and is right `skill` of the time."""

    def __init__(self, skill=0.8, salt=0):
        self.skill, self.salt = skill, salt

    def fit(self, examples, context):
        self.labels, self.seed = list(context.labels), context.seed

    def predict_proba(self, texts):
        columns = []
        for text in texts:
            wrong = random.Random(f"{self.seed} {self.salt} {text}").random() > self.skill
            columns.append((self.labels.index(text.split()[0]) + wrong) % len(self.labels))
        return np.eye(len(self.labels))[columns]


class Faulty(Prior):
    """Goes wrong in the way that FAULT says, on the fit that FAULT_ON counts to."""

    def fit(self, examples, context):
        context.progress(1, 2)  # which ends a warm-up
        Faulty.calls += 1
        print("chatter from a model")
        self.fault = (
            os.environ.get("FAULT") if str(Faulty.calls) == os.environ.get("FAULT_ON") else ""
        )
        with Path("fits.log").open("a") as log:
            log.write("fit\n")
        if self.fault in ("SIGKILL", "SIGINT"):
            driver = psutil.Process(os.getsid(0)).ppid()  # a worker leads its own session
            assert "niyet" in psutil.Process(driver).cmdline()
            os.kill(driver, getattr(signal, self.fault))
            time.sleep(60)
        if self.fault == "raise":
            raise RuntimeError("the kettle boiled over")
        if self.fault == "exit":
            raise SystemExit(3)
        super().fit(examples, context)

    def predict_proba(self, texts):
        answer = super().predict_proba(texts)
        return {"shape": answer[:, 1:], "nan": answer * np.nan, "logits": answer - 1}.get(
            self.fault, answer
        )


class Diarist(Noisy):
    """Writes each fit's start in a file, then takes its time. For runs that are disturbed."""

    def __init__(self, seconds=0.0, manner="sleep", salt=0):
        super().__init__(salt=salt)
        self.seconds, self.manner = seconds, manner

    def fit(self, examples, context):
        context.progress(1, 2)  # which ends a warm-up
        super().fit(examples, context)
        if self.manner == "parent":
            subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
        rows = hashlib.sha256(repr(examples).encode()).hexdigest()[:8]
        settings = [
            os.environ.get(name, "-") for name in ("OMP_NUM_THREADS", "CUDA_VISIBLE_DEVICES")
        ]
        with Path(os.environ.get("DIARY", "diary")).open("a") as diary:
            print(os.getpid(), f"{self.salt}/{context.seed}/{rows}", *settings, file=diary)
        if self.manner == "deaf":  # a library call that signals don't interrupt
            hashlib.pbkdf2_hmac("sha256", b"", b"", 2**30)
        if self.manner == "die" and context.seed == 0:
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(self.seconds)

    def predict_proba(self, texts):
        """At random, but the same in every process."""
        draws = [random.Random(f"{self.seed} {self.salt} {text}").random() for text in texts]
        return np.eye(len(self.labels))[[int(draw * len(self.labels)) for draw in draws]]


class Hungry(Prior):
    def __init__(self, parts):
        super().__init__()
        self.parts = parts

    def fit(self, examples, context):
        if context.micro_batches < self.parts:
            raise MemoryError
        super().fit(examples, context)


class Crowded(Prior):
    """Its first two fits meet, and run out of memory. Later ones note their batches' parts."""

    def __init__(self, killed=False):
        super().__init__()
        self.killed = killed

    def fit(self, examples, context):
        context.progress(1, 2)  # which ends a warm-up
        path = Path(os.environ.get("DIARY", "diary"))
        with path.open("a") as diary:
            crowded = len(path.read_text().split()) < 2
            print("crowded" if crowded else context.micro_batches, file=diary)
        while len(path.read_text().split()) < 2:
            time.sleep(0.01)
        if crowded and self.killed:
            os.kill(os.getpid(), signal.SIGKILL)
        if crowded:
            raise MemoryError
        super().fit(examples, context)


class Spy(Prior):
    """Keeps every text that it is shown: to train on, as dev rows, and to predict."""

    def fit(self, examples, context):
        super().fit(examples, context)
        self.asked = []
        Prior.fits[-1] = ([e.text for e in examples], [e.text for e in context.dev], self.asked)

    def predict_proba(self, texts):
        self.asked += texts
        return super().predict_proba(texts)


class Guesser(Diarist):
    def fit(self, examples, context):
        Noisy.fit(self, examples, context)


class Worried(Prior):
    """Warns with a figure that differs from fold to fold, and names its table."""

    def __init__(self, table=None, checkpoint=None):
        super().__init__()
        self.table = table

    def fit(self, examples, context):
        super().fit(examples, context)
        letters = sum(len(example.text) for example in examples)
        context.warn(f"looks undertrained on {letters} letters of '{self.table}'")
