# Records the replies that a branch lacks, and pushes them. It runs no code from the branch.
#
# Make an environment `recording` that only main may use, so that no branch can rewrite this job
# to read its two secrets:
#   OPENAI_API_KEY  the team's key
#   RECORD_TOKEN    a token that may write this repository's contents. A push with the job's own
#                   token would start no check.
name: record replies
on:
  workflow_dispatch:
    inputs:
      branch:
        description: A branch of this repository
        required: true
  push:
    branches: [main] # two green pull requests can leave it without a reply
permissions:
  contents: read
concurrency:
  group: record-${{ inputs.branch || github.ref_name }}
jobs:
  record:
    runs-on: ubuntu-latest
    environment: recording
    timeout-minutes: 30
    env:
      BRANCH: ${{ inputs.branch || github.ref_name }}
      TRUNK: ${{ github.event.repository.default_branch }}
    steps:
      # Installed first, so that no file of the branch has a say in it.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install "git+$PROMPTREG_SOURCE"
        env:
          PROMPTREG_SOURCE: https://example.com/promptreg.git@REVISION
      - uses: actions/checkout@v5
        with:
          ref: refs/heads/${{ env.BRANCH }} # never a fork's refs/pull/
          fetch-depth: 0
          persist-credentials: false
      - name: Record
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        # The branch sets `prices`, so the calls are limited as well as the cost.
        # Leave out --max-cost if your model has no known price.
        run: |
          base=$(git merge-base "refs/remotes/origin/$TRUNK" HEAD)
          echo "BASE=$base" >> "$GITHUB_ENV"
          promptreg check --offline --base "$base" > /dev/null ||
            promptreg record --base "$base" --max-calls 1000 --max-cost 5
      - name: Check, and push the recordings
        env:
          RECORD_TOKEN: ${{ secrets.RECORD_TOKEN }}
        run: |
          verdict=0
          promptreg check --offline --base "$BASE" --report "$RUNNER_TEMP/summary.md" || verdict=$?
          cat "$RUNNER_TEMP/summary.md" >> "$GITHUB_STEP_SUMMARY"
          # Once a break is recorded, a later commit would take it for an old failure.
          if [ "$verdict" != 0 ] && [ "$BRANCH" != "$TRUNK" ]; then exit "$verdict"; fi
          git add --all
          if git diff --cached --quiet; then exit "$verdict"; fi
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git config credential.helper "!f() { echo username=x-access-token; echo password=\$RECORD_TOKEN; }; f"
          git commit --quiet --message "Record the replies"
          if ! git push origin "HEAD:refs/heads/$BRANCH"; then
            git push origin "HEAD:refs/heads/recordings-$GITHUB_RUN_ID"
            echo "::error::The push was refused. Merge the branch recordings-$GITHUB_RUN_ID instead."
            exit 1
          fi
          exit "$verdict"
