# Needs no secret, so it also runs on pull requests from forks.
name: prompts
on:
  pull_request:
    # A label gives or withdraws an approval, and an edit may change the base.
    types: [opened, reopened, synchronize, edited, labeled, unlabeled]
  merge_group: # a required check has to report in the merge queue too
  push:
    branches: [main]
permissions:
  contents: read
  actions: read # to find which commit was approved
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
      - name: Look for a maintainer's approval of this commit
        id: approval
        if: ${{ contains(github.event.pull_request.labels.*.name, 'prompt-change-approved') }}
        continue-on-error: true # without an answer, nothing is approved
        env:
          GITHUB_TOKEN: ${{ github.token }}
        shell: python
        run: |
          import itertools, json, sys
          from os import environ as env
          from pathlib import Path
          from urllib.parse import quote, urlencode
          from urllib.request import Request, urlopen

          LABEL, ROLES = "prompt-change-approved", ("admin", "maintain")
          pull = json.loads(Path(env["GITHUB_EVENT_PATH"]).read_bytes())["pull_request"]

          def get(path):
              url = f"{env['GITHUB_API_URL']}/repos/{env['GITHUB_REPOSITORY']}/{path}"
              headers = {"Authorization": f"Bearer {env['GITHUB_TOKEN']}"}
              with urlopen(Request(url, headers=headers), timeout=30) as response:
                  return json.load(response)

          def every(path, key=None, **query):
              for page in itertools.count(1):
                  found = get(f"{path}?{urlencode({**query, 'per_page': 100, 'page': page})}")
                  items = found[key] if key else found
                  yield from items
                  if len(items) < 100:
                      return

          events = [e for e in every(f"issues/{pull['number']}/events") if e.get("label", {}).get("name") == LABEL]
          last = max(events, key=lambda event: event["id"], default=None)
          if not last or last["event"] != "labeled":
              sys.exit(f"The label {LABEL} has been taken off.")
          if get(f"collaborators/{quote(last['actor']['login'])}/permission")["role_name"] not in ROLES:
              sys.exit(f"The label {LABEL} counts only from a maintainer.")
          # A commit's own date can be set at will, so the runs tell what the label was put on.
          earlier = [
              run
              for run in every("actions/runs", "workflow_runs", event="pull_request", branch=pull["head"]["ref"])
              if run["created_at"] < last["created_at"]
              and (run["head_repository"] or {}).get("id") == pull["head"]["repo"]["id"]
          ]
          if not earlier or max(earlier, key=lambda run: run["id"])["head_sha"] != pull["head"]["sha"]:
              sys.exit(f"The label {LABEL} is older than this commit. To approve it, take the label off and put it on again.")
          with open(env["GITHUB_OUTPUT"], "a") as output:
              output.write("approved=true\n")
      # A merge queue and a push to main have no label, and hold only what a pull request has passed.
      - run: promptreg check --offline ${UNAPPROVED:+--no-weakening} --report "$RUNNER_TEMP/summary.md" --report report.html
        env:
          UNAPPROVED: ${{ github.event_name == 'pull_request' && steps.approval.outputs.approved != 'true' && 'yes' || '' }}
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
