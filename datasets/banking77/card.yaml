format_version: 1
description: >-
  An English control. BANKING77: queries to a bank. 13,083 rows, 77 intents, with an official split.
source: Casanueva et al. (2020), https://github.com/PolyAI-LDN/task-specific-datasets
license: CC BY 4.0, PolyAI
written_by: people, as online banking queries that PolyAI collected
labelled_by: PolyAI
language: en
text_column: text
intent_column: category
files:
  - path: train.csv
    split: train
    url: https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/banking_data/train.csv
    sha256: b06e26ac675513959a63135f11b94ea7786ed02da65db93a5650d8838cbc664b
  - path: test.csv
    split: test
    url: https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/banking_data/test.csv
    sha256: d12d6e3bc4c3103966ae786dc435913c0c563dfa328f5a3646d0e62cfeeb474d
fingerprint: 630daa6a8b7a312054eecb40ad28fd2d
