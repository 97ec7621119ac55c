# Needs no secret, so it also runs on pull requests from forks.
name: prompts
on:
  pull_request:
  merge_group: # a required check has to report in the merge queue too
  push:
    branches: [main]
permissions:
  contents: read
  pull-requests: write # for the comment
# An older run must not overwrite a newer one's comment.
concurrency:
  group: ${{ github.workflow }}-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # a shallow clone lacks the base, and then nothing is compared
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install "git+$PROMPTREG_SOURCE"
        env:
          PROMPTREG_SOURCE: https://example.com/promptreg.git@REVISION
      - run: promptreg check --offline --report "$RUNNER_TEMP/summary.md" --report report.html
      - name: Write the job summary
        if: ${{ !cancelled() }}
        run: |
          if [ ! -f "$RUNNER_TEMP/summary.md" ]; then
            echo "## promptreg: Could not check. See the job's log." > "$RUNNER_TEMP/summary.md"
          fi
          cat "$RUNNER_TEMP/summary.md" >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: promptreg-report
          path: report.html
      - name: Post the summary
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        continue-on-error: true # the check alone decides the job
        env:
          GITHUB_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.number }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
        shell: python
        run: |
          import itertools, json, sys
          from os import environ as env
          from pathlib import Path
          from urllib.error import HTTPError
          from urllib.request import Request, urlopen

          MARKER = "<!-- promptreg -->"
          COMMENTS = f"issues/{env['PULL_REQUEST']}/comments"

          def api(method, path, body=None):
              url = f"{env['GITHUB_API_URL']}/repos/{env['GITHUB_REPOSITORY']}/{path}"
              headers = {"Authorization": f"Bearer {env['GITHUB_TOKEN']}", "Content-Type": "application/json"}
              data = body and json.dumps({"body": body}).encode()
              with urlopen(Request(url, data, headers, method=method), timeout=30) as response:
                  return json.load(response)

          def earlier_comment():
              for page in itertools.count(1):
                  comments = api("GET", f"{COMMENTS}?per_page=100&page={page}")
                  for comment in comments:
                      author = (comment["user"] or {}).get("login")
                      if author == "github-actions[bot]" and comment["body"].startswith(MARKER):
                          return comment["id"]
                  if len(comments) < 100:
                      return None

          summary = Path(env["RUNNER_TEMP"], "summary.md").read_text(encoding="utf-8")
          run = f"{env['GITHUB_SERVER_URL']}/{env['GITHUB_REPOSITORY']}/actions/runs/{env['GITHUB_RUN_ID']}"
          body = f"{MARKER}\n{summary}\nFor {env['COMMIT']}. [The run]({run}) has the full report."
          try:
              if earlier := earlier_comment():
                  api("PATCH", f"issues/comments/{earlier}", body)
              else:
                  api("POST", COMMENTS, body)
          except OSError as error:
              if not (isinstance(error, HTTPError) and error.code == 403):
                  sys.exit(f"The summary was not posted: {error}")
              print("::notice::This token may not comment, as on a fork. See the job summary.")
