- id: derivations
  name: derivations
  description: Check the derivations in Markdown, LaTeX and notebooks.
  entry: derivations check --as-hook
  language: python
  files: '(?i)\.(md|markdown|mdx|myst|qmd|rmd|tex|rnw|rtex|ltx|latex|ipynb)$'
  # One process, which has its own workers and knows which files include which.
  require_serial: true
