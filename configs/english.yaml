description: The English control, where published figures exist and ALBERT knows the language.
models:
  - tfidf-svm
  - roberta-en
  - bert-en
  - distilbert-en
  - albert-en
  - diet
  - {model: rasa-diet, optional: true}
datasets: [banking77-10shot]
split: official
