"""`transformers.Trainer`, set to the recipe that Niyet was given."""

import tempfile

from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    DataCollatorWithPadding,
    PrinterCallback,
    Trainer,
    TrainingArguments,
)

from niyet.models.nn.encoder import load_weights


def stock_trainer(folder, examples, labels, params, device, precision, **arguments):
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = load_weights(AutoModelForSequenceClassification, folder, num_labels=len(labels))
    ids = tokenizer([e.text for e in examples], truncation=True, max_length=params.max_length)
    rows = [
        {"input_ids": sequence, "labels": labels.index(example.intent)}
        for sequence, example in zip(ids["input_ids"], examples, strict=True)
    ]
    settings = TrainingArguments(
        output_dir=tempfile.gettempdir(),
        per_device_train_batch_size=params.batch_size,
        num_train_epochs=params.epochs,
        learning_rate=params.learning_rate,
        warmup_steps=params.warmup_steps,
        weight_decay=params.weight_decay,
        adam_epsilon=params.adam_epsilon,
        use_cpu=device == "cpu",
        bf16=precision == "bf16",
        save_strategy="no",
        report_to=[],
        disable_tqdm=True,
        **{"logging_strategy": "no", **arguments},
    )
    collator = DataCollatorWithPadding(tokenizer)
    trainer = Trainer(model, settings, data_collator=collator, train_dataset=rows)
    trainer.remove_callback(PrinterCallback)
    return trainer


def trainer_logits(trainer, texts):
    """In the texts' order, which `predict` doesn't keep while it groups rows by length."""
    trainer.args.train_sampling_strategy = "random"
    ids = trainer.data_collator.tokenizer(texts)["input_ids"]
    return trainer.predict([{"input_ids": one} for one in ids]).predictions
