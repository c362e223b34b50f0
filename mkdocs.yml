site_name: symgeo
theme: readthedocs
strict: true
nav:
  - index.md
  - conventions.md
  - potentials.md
  - proofs.md
  - modules.md
  - pca.md
  - cli.md
  - pictures.md
  - api.md
  - performance.md
  - algorithms.md
  - architecture.md
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            filters: ["!^_"]
            docstring_options:
              warn_missing_types: false
              warn_unknown_params: false
