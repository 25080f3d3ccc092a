- id: steplint
  name: steplint
  description: Find what would crash a Hugging Face training run, or silently spoil it.
  entry: steplint check
  language: python
  # Runs and their launchers, and what settles their releases and sizes.
  files: '(?i)(\.(py|ipynb|ya?ml|json|toml|lock|sh|bash|zsh|slurm|sbatch|mk)|(^|/)(gnu)?makefile|(requirements|constraints)([^/]*|/[^/]+)\.(txt|in)|(^|/)(setup\.cfg|pipfile)|(^|/)[^./]+)$'
  # A run spans files, so the whole project is checked whenever one of them changes.
  pass_filenames: false
