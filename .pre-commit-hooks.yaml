# Each hook finds the changes itself: the runner's file list omits deletions and is split in batches.
- id: promptreg
  name: promptreg
  description: Lint prompts, rerun the affected cases, and block a regression.
  entry: promptreg hook
  language: python
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
  always_run: true
  pass_filenames: false
  verbose: true

- id: promptreg-offline
  name: promptreg (offline)
  description: The same gate from stored replies alone, with no key or network.
  entry: promptreg hook --offline
  language: python
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
  always_run: true
  pass_filenames: false
  verbose: true

- id: promptreg-lint
  name: promptreg (lint)
  description: Lint prompts, schemas, settings and cases, with no call.
  entry: promptreg hook --lint-only
  language: python
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
  always_run: true
  pass_filenames: false
  verbose: true
