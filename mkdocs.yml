# `make docs` builds the manual into site/. Neither the build nor the pages reach another host.
site_name: outlinevec
site_description: Sentence embeddings learned from the structure of documents, without labels
dev_addr: 127.0.0.1:8001 # `outlinevec serve` has 8000
use_directory_urls: false # so that the pages also open as files
exclude_docs: /hooks/

strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - Tutorial:
      - Installing: installing.md
      - From reports to a nightly model: tutorial.md
  - Guides:
      - Training a model:
          - Workspaces and profiles: workspaces.md
          - Sources: sources.md
          - Running the pipeline: pipeline.md
          - Did training help?: own-corpus.md
          - Questions and judgments: questions.md
          - Resuming and GPUs: training.md
      - Using it:
          - Search: search.md
          - Tagging: tagging.md
          - Embedding and exporting: models.md
          - Serving: serving.md
          - Assistants and RAG tools: integrations.md
          - Coreference: coreference.md
      - Keeping it current:
          - Retraining: retraining.md
          - The gate: gate.md
          - Taking a document out: forgetting.md
          - For a team: team.md
      - Troubleshooting: troubleshooting.md
  - Reference:
      - Commands: commands.md
      - Python API: api.md
      - HTTP routes: routes.md
      - Configuration: configuration.md
      - Glossary: glossary.md
      - Citations: citations.md
      - Reading documents:
          - Formats: formats.md
          - Structure: structure.md
          - TLP markings: markings.md
      - How it works:
          - Methods: methods.md
          - Evaluation: evaluation.md
          - Architecture: architecture.md
  - Results:
      - Quality of the models: results.md
      - The two papers:
          - papers.md
          - papers/structure.md
          - papers/cse.md

theme:
  name: material
  font: false # or they would come from another host
  features:
    - content.code.copy
    - navigation.footer
    - navigation.sections
    - navigation.tabs
    - search.highlight
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

extra_css: [site.css]

markdown_extensions:
  - toc:
      permalink: true
  - pymdownx.highlight
  - pymdownx.superfences:
      custom_fences:
        - name: mermaid
          class: mermaid
          format: !!python/name:pymdownx.superfences.fence_code_format

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [components]
          options:
            heading_level: 3
            members: false
            separate_signature: true
            signature_crossrefs: true
            show_bases: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            docstring_section_style: list

hooks:
  - docs/hooks/commands.py
  - docs/hooks/routes.py
  - docs/hooks/mermaid.py
