- id: mplproof
  name: mplproof
  description: Check the formulas in papers and .lemma files
  entry: mplproof check
  language: python
  # pre-commit itself may run on an older Python.
  language_version: python3.15
  files: (?i)\.(tex|ltx|sty|cls|rnw|rtex|md|markdown|qmd|rmd|ipynb|lemma|mplproof)$
  # An edited chapter is read through its main file, so name that in `args`.
  pass_filenames: false
  args: [.]
