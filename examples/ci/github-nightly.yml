# Asks the model again under unchanged prompts, to catch drift.
# It is one job, because a shard cannot fail on a fall in the score.
name: prompt drift
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  refresh:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install "git+$PROMPTREG_SOURCE"
        env:
          PROMPTREG_SOURCE: https://example.com/promptreg.git@REVISION
      - run: promptreg check --refresh --max-cost 8
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
