description: The models that train on a laptop, on every open Turkish dataset. It takes hours.
models: [tfidf-svm, minilm-frozen, diet-fast, niyet-instant, niyet-small]
datasets: [massive-tr, xsid-tr, bnkd-synth, invd-synth, scld-synth]
retype: all
