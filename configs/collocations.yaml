# `niyet compare` takes the pairs, and gives each difference with its paired interval.
description: Four models with and without collocations as features.
models:
  - tfidf-svm
  - {model: tfidf-svm, name: tfidf-svm+colloc, params: {collocations: &features {unit: lemma}}}
  - {model: tfidf-svm, name: unigrams, params: &unigrams {word_ngrams: [1, 1], char_ngrams: null}}
  - {model: tfidf-svm, name: unigrams+colloc, params: {<<: *unigrams, collocations: *features}}
  - {model: diet-fast, params: &diet {entity_recognition: false}}
  - {model: diet-fast, name: diet-fast+colloc, params: {<<: *diet, collocations: *features}}
  - minilm-frozen
  - {model: minilm-frozen, name: minilm-frozen+colloc, params: {collocations: *features}}
datasets: [massive-tr-dev, scld-synth]
