# Each hook finds the changes itself: the runner's file list omits deletions and is split in batches.
# None has a `description`, which prek would print at every commit.

# Lint prompts, rerun the affected cases, and block a regression.
- id: promptreg
  name: promptreg
  entry: promptreg hook
  language: python
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
  always_run: true
  pass_filenames: false
  verbose: true

# The same gate from stored replies alone, with no key or network.
- id: promptreg-offline
  name: promptreg (offline)
  entry: promptreg hook --offline
  language: python
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
  always_run: true
  pass_filenames: false
  verbose: true

# Lint prompts, schemas, settings and cases, with no call.
- id: promptreg-lint
  name: promptreg (lint)
  entry: promptreg hook --lint-only
  language: python
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
  always_run: true
  pass_filenames: false
  verbose: true
