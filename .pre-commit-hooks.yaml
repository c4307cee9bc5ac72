- id: derivations
  name: derivations
  description: Check the derivations in Markdown, LaTeX and notebooks.
  # A floor is about the whole book, and a commit holds only a part of it.
  entry: derivations check --min-decided 0
  language: python
  files: '(?i)\.(md|markdown|mdx|myst|qmd|rmd|tex|ltx|latex|ipynb)$'
  # One process, which has its own workers and knows which files include which.
  require_serial: true
