format_version: 1
description: >-
  An English control. CLINC150: requests to an assistant. 22,500 rows, 150 intents, with an official
  split and 1,200 out-of-scope texts.
source: Larson et al. (2019), https://github.com/clinc/oos-eval
license: CC BY 3.0, Larson et al.
written_by: crowd workers
labelled_by: the same workers, who wrote each row for its intent
language: en
format: clinc
files:
  - path: data_full.json
    url: https://raw.githubusercontent.com/clinc/oos-eval/828f8093932c8fe6ca7936c3d2e52903b1c523de/data/data_full.json
    sha256: 36923c3705a59e08fe9c3883d8bc2dd966ef93e22cb78ac41171782a698d56e0
fingerprint: 5b3ab45e4b6098b1a29caa5e34d0b231
