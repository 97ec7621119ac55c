# Needs no secret, so it also runs on pull requests from forks.
name: prompts
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # a shallow clone lacks the base, and then nothing is compared
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install "git+$PROMPTREG_SOURCE"
        env:
          PROMPTREG_SOURCE: https://example.com/promptreg.git@REVISION
      - run: promptreg check --offline --report summary.md --report report.html
      - if: always()
        run: cat summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: promptreg-report
          path: report.html
