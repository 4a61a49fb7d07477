"""Time to accuracy: Niyet's defaults against a length-grouped `transformers.Trainer`.

Trainer gets the usual few-shot recipe: a rate of 5e-5, 25 epochs, batches of 32, 10% warm-up and
label smoothing of 0.1.
Both get the same checkpoint, rows, precision and threads, in a fresh process each. The
time is that of loading the weights and training. The accuracy is on the dataset's test part.
"""

import argparse
import math
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import torch

import niyet
from niyet.models.families.finetune.model import FinetunedEncoder
from niyet.models.hardware import resolve_precision
from niyet.models.nn.checkpoints import checkpoint_folder
from niyet.models.spec import read_model
from niyet.runs.costs import hardware
from support.trainer import stock_trainer, trainer_logits

EPOCHS = 25
BATCH = 32


def measure(contestant, options, epochs=None):
    dataset = niyet.load_dataset(options.data)
    labels = list(dataset.intents[: options.intents])
    train, test = (
        [row for row in dataset.rows if row.split == part and row.intent in labels]
        for part in ("train", "test")
    )
    given = read_model(options.model).params
    model = FinetunedEncoder(**given | {"epochs": epochs or given.get("epochs")})
    texts = [row.text for row in test]
    folder = checkpoint_folder(model.params.checkpoint, None)
    context = niyet.Context(labels=labels, device=options.device)
    # So that the first contestant doesn't pay for a cold disk.
    for weights in folder.glob("*.safetensors"):
        weights.read_bytes()
    model.prepare()
    start = time.perf_counter()
    if contestant == "niyet":
        model.fit(train, context)
        seconds, scores = time.perf_counter() - start, model.predict_proba(texts)
    else:
        steps = EPOCHS * math.ceil(len(train) / BATCH)
        recipe = {"epochs": EPOCHS, "batch_size": BATCH, "learning_rate": 5e-5}
        recipe["warmup_steps"] = steps // 10
        torch.manual_seed(0)
        trainer = stock_trainer(
            *(folder, train, labels, model.params.model_copy(update=recipe), options.device),
            resolve_precision("auto", options.device),
            train_sampling_strategy="group_by_length",
            label_smoothing_factor=0.1,
        )
        trainer.train()
        seconds, scores = time.perf_counter() - start, trainer_logits(trainer, texts)
    return seconds, np.mean(scores.argmax(axis=1) == context.targets(test))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="distilbert-en")
    parser.add_argument("--data", default="banking77-10shot")
    parser.add_argument("--intents", type=int, help="only the first so many, for a quicker run")
    parser.add_argument("--epochs", type=int, default=6, help="of Niyet's second, shorter run")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    print(f"{hardware(options.device)}, {options.model} on {options.data}")
    contestants = {
        "Trainer, length-grouped": ("trainer", options),
        "niyet": ("niyet", options),
        f"niyet, {options.epochs} epochs": ("niyet", options, options.epochs),
    }
    times = []
    for name, arguments in contestants.items():
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            seconds, accuracy = pool.submit(measure, *arguments).result()
        times.append(seconds)
        figures = f"{seconds:6.1f} s  {times[0] / seconds:4.1f}x  accuracy {100 * accuracy:.1f}"
        print(f"{name:24} {figures}", flush=True)


if __name__ == "__main__":
    main()
