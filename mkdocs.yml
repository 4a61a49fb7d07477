site_name: Niyet
site_description: Compare intent classifiers on Turkish, and ship the best.

theme:
  name: readthedocs
  highlightjs: false # it would be fetched from a CDN

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - index.md
  - Guides:
      - data.md
      - comparing.md
      - gpus.md
      - adding-a-model.md
      - llms.md
      - figures.md
      - collocations.md
      - shipping.md
      - improving.md
      - rasa.md
  - Background:
      - methods.md
      - measurements.md
      - architecture.md
  - Reference:
      - reference/commands.md
      - reference/python.md
      - reference/parameters.md
      - reference/formats.md
      - reference/datasets.md
      - reference/models.md
      - reference/configs.md
      - reference/environment.md
      - reference/outputs.md
      - reference/saved-models.md
      - reference/server.md
      - reference/submissions.md
      - reference/collocations.md
      - reference/limits.md
