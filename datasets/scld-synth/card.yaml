description: >-
  Model-written and model-labelled. This is not the thesis's data, and its scores can't be compared
  with the thesis's. Social chat: 2,400 rows, 122 intents.
format_version: 1
source: Written for Niyet, in the shape of SCLD in Karahan (2020)
license: CC BY 4.0, https://creativecommons.org/licenses/by/4.0/
written_by: a language model, one utterance at a time
labelled_by: the same model, which wrote each row for its intent
model_written: true
files: [rows/*.jsonl]
out_of_scope: out_of_scope.jsonl
intent_descriptions: intents.jsonl
fingerprint: 788d53631e5134dae3e406e6980d27e6
