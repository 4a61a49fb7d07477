"""`transformers.Trainer`, set to the recipe that Niyet was given."""

import tempfile

import transformers

from niyet.models.nn.pretrained import load_weights


def stock_trainer(folder, examples, labels, params, device, precision, **arguments):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = load_weights(
        transformers.AutoModelForSequenceClassification, folder, num_labels=len(labels)
    )
    ids = tokenizer([e.text for e in examples], truncation=True, max_length=params.max_length)
    rows = [
        {"input_ids": sequence, "labels": labels.index(example.intent)}
        for sequence, example in zip(ids["input_ids"], examples, strict=True)
    ]
    settings = transformers.TrainingArguments(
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
    collator = transformers.DataCollatorWithPadding(tokenizer)
    trainer = transformers.Trainer(model, settings, data_collator=collator, train_dataset=rows)
    trainer.remove_callback(transformers.PrinterCallback)
    return trainer
