site_name: fdc-tracking
use_directory_urls: false # so that the pages open from files too
hooks: [docs/hooks.py]
exclude_docs: |
  figures.py
  hooks.py
  __pycache__/

theme:
  name: readthedocs
  highlightjs: false # which would come from another host
  navigation_depth: 3
extra_css: [site.css]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight: { noclasses: true }
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: null
            extensions: [docs/hooks.py]
            heading_level: 3
            members: false
            separate_signature: true
            show_bases: false
            show_labels: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false

nav:
  - Start: index.md
  - gallery.md
  - Questions: [how-many.md, choosing.md, panels.md, alarms.md, deployed.md]
  - Data: [data.md, recordings.md, signals.md]
  - Results: [reports.md, tracking.md]
  - Running: [config.md, presets.md, scaling.md, python.md, extending.md]
  - Look up: [reference.md, method.md, performance.md, architecture.md, changelog.md]
