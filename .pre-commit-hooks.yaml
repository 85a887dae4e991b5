# A database is judged together with files that a commit did not touch, or has deleted. So these
# hooks take no file names, and run on every commit.
- id: certlatch-check
  name: certlatch check
  description: Checks the databases of the repository and their Secrets, with a certlatch that pre-commit builds.
  entry: certlatch check -f .
  language: golang
  pass_filenames: false
  always_run: true
- id: certlatch-check-system
  name: certlatch check
  description: Checks the databases of the repository and their Secrets, with the certlatch on the PATH.
  entry: certlatch check -f .
  language: system
  pass_filenames: false
  always_run: true
