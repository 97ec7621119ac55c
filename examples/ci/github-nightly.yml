# Asks the model again under unchanged prompts, in four shards, to catch drift.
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
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install "git+$PROMPTREG_SOURCE"
        env:
          PROMPTREG_SOURCE: https://example.com/promptreg.git@REVISION
      - run: promptreg check --refresh --shard ${{ matrix.shard }}/4 --max-cost 2
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
