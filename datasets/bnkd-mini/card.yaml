description: >-
  Model-written and model-labelled. This is not the thesis's data, and its scores can't be compared
  with the thesis's. A slice of bnkd-synth: 20 intents of 15 rows.
format_version: 1
source: Evenly spaced rows of 20 common intents of bnkd-synth
license: CC BY 4.0, https://creativecommons.org/licenses/by/4.0/
written_by: a language model, one utterance at a time
labelled_by: the same model, which wrote each row for its intent
model_written: true
drawn_from: bnkd-synth
files: [rows.jsonl]
fingerprint: 0ec4730b5a84531397cadd34b2b6018c
