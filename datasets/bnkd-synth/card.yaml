description: >-
  Model-written and model-labelled. This is not the thesis's data, and its scores can't be compared
  with the thesis's. Retail banking: 6,500 rows, 419 intents.
format_version: 1
source: Written for Niyet, in the shape of BNKD in Karahan (2020)
license: CC BY 4.0, https://creativecommons.org/licenses/by/4.0/
written_by: a language model, one utterance at a time
labelled_by: the same model, which wrote each row for its intent
model_written: true
files: [rows/*.jsonl]
out_of_scope: out_of_scope.jsonl
intent_descriptions: intents.jsonl
contrast_pairs: contrast_pairs.jsonl
fingerprint: 97d83077b15bb1d12a4f3e3dd03094e3
