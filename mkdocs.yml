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
          - Your own corpus: own-corpus.md
          - Questions and judgments: questions.md
          - Workspaces and profiles: workspaces.md
          - Running the pipeline: pipeline.md
          - Experiments: experiments.md
          - Sources: sources.md
          - The run report: report.md
          - Training speed and resuming: training.md
          - GPUs and several processes: gpu.md
      - Using a model:
          - Embedding and exporting: models.md
          - The search page: page.md
          - Search: search.md
          - Whole reports: documents.md
          - Tagging: tagging.md
          - Serving: serving.md
          - Assistants and RAG tools: integrations.md
          - Coreference: coreference.md
      - Keeping it current:
          - Retraining: retraining.md
          - The gate: gate.md
          - Running unattended: unattended.md
          - Disk use: disk.md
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
          - Markings: markings.md
          - Long documents: long-documents.md
          - Structured data: structured-data.md
          - Structure: structure.md
      - How it works:
          - Methods: methods.md
          - Evaluation: evaluation.md
          - Architecture: architecture.md
  - Results:
      - Quality and speed: results.md
      - Scale: scale.md
      - Other tools: alternatives.md
      - The two papers:
          - papers.md
          - papers/structure.md
          - papers/cse.md
          - planted.md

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
