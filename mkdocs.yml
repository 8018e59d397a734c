site_name: motorlearn
site_description: Fit, compare and simulate computational models of human motor learning
use_directory_urls: false

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - tables
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_options: { returns_multiple_items: false }
            extensions: [docs/spelled_out.py]
            heading_level: 3
            members_order: source
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

exclude_docs: spelled_out.py

validation:
  anchors: warn
  omitted_files: warn

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - Questions: faq.md
  - Five jobs:
      - Raw reaches to statistics: how-to/measure-a-study.md
      - Patients, controls and power: how-to/compare-groups.md
      - COIN against two-rate: how-to/compare-models.md
      - Force-field paths to models: how-to/fit-reaches.md
      - Glove recording to training: how-to/design-training.md
  - How to:
      - Fit a table of trials: how-to/fit-trials.md
      - Write a formula: how-to/covariates.md
      - Design a study: how-to/design-a-study.md
      - Write your own model: how-to/own-model.md
      - Fit a cursor recording: how-to/fit-a-recording.md
      - Write your own cursor model: how-to/own-cursor-model.md
      - Run an experiment: how-to/run-an-experiment.md
      - Sweep a grid: how-to/sweeps.md
  - Models:
      - Choosing a model: models/choosing.md
      - single-rate: models/single-rate.md
      - two-rate: models/two-rate.md
      - generalisation: models/generalisation.md
      - explicit-implicit: models/explicit-implicit.md
      - relevance: models/relevance.md
      - pea: models/pea.md
      - premo: models/premo.md
      - piece: models/piece.md
      - coin: models/coin.md
      - hml: models/hml.md
      - hml-extended: models/hml-extended.md
      - pierella: models/pierella.md
      - adp: models/adp.md
      - internal-model: models/internal-model.md
  - Papers:
      - Bian et al. 2020: papers/bian2020.md
      - Kamboj et al. 2024: papers/kamboj2024.md
  - Files:
      - Kinds of file: formats/files.md
      - Tables of trials: formats/trials.md
      - Raw reaches: formats/raw-reaches.md
      - Cursor recordings: formats/recordings.md
      - Played experiments: formats/played.md
      - Reaching protocols: formats/reaching.md
      - Result folders: formats/results.md
  - Reference:
      - Measures without a model: measures.md
      - Checking a fit: checking-fits.md
      - Pooling and convergence: pooling.md
      - Python API: api.md
      - Platforms: platforms.md
      - Performance: performance.md
      - Architecture: architecture.md
