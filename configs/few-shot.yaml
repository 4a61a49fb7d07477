description: Encoders and DIET on MASSIVE with 10 rows an intent, the size of most real bots.
models:
  - tfidf-svm
  - knn
  - minilm-frozen
  - diet-fast
  - niyet-instant
  - niyet-small
  - niyet-large
  - xlm-r
  - mbert
  - distilmbert
  - minilm
  - diet
  - diet-minilm
  - {model: rasa-diet, optional: true}
datasets: [massive-tr-10shot]
split: official
