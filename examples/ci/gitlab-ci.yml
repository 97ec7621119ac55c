default:
  image: python:3.13
  before_script:
    - pip install "git+https://example.com/promptreg.git@REVISION"

# Needs no variable, so it also runs on merge requests from forks.
prompts:
  variables:
    GIT_DEPTH: "0" # a shallow clone can lack the base, and then nothing is compared
  script:
    # A merge request may weaken the guard only if a maintainer has put the label on this very commit.
    # A push to the default branch has no label, and holds only what a merge request has passed.
    - |
      UNAPPROVED=${CI_MERGE_REQUEST_IID:+yes}
      if [ -n "$UNAPPROVED" ] && [ -n "$GITLAB_COMMENT_TOKEN" ] && python -I - <<'END'
      import itertools, json, sys
      from os import environ as env
      from urllib.request import Request, urlopen

      LABEL, MAINTAINER = "prompt-change-approved", 40
      REQUEST = f"merge_requests/{env['CI_MERGE_REQUEST_IID']}"

      def get(path):
          url = f"{env['CI_API_V4_URL']}/projects/{env['CI_MERGE_REQUEST_PROJECT_ID']}/{path}"
          with urlopen(Request(url, headers={"PRIVATE-TOKEN": env["GITLAB_COMMENT_TOKEN"]}), timeout=30) as response:
              return json.load(response)

      def every(path):
          for page in itertools.count(1):
              items = get(f"{path}?per_page=100&page={page}")
              yield from items
              if len(items) < 100:
                  return

      def newest(items):
          return max(items, key=lambda item: item["id"], default={})

      try:
          last = newest(e for e in every(f"{REQUEST}/resource_label_events") if (e["label"] or {}).get("name") == LABEL)
          if last.get("action") != "add":
              sys.exit(f"There is no label {LABEL}, so the change may not weaken the guard.")
          if get(f"members/all/{last['user']['id']}")["access_level"] < MAINTAINER:
              sys.exit(f"The label {LABEL} counts only from a maintainer.")
          seen = newest(e for e in every(f"{REQUEST}/versions") if e["created_at"] < last["created_at"])
      except OSError as error:
          sys.exit(f"No approval could be read: {error}")
      if seen.get("head_commit_sha") != (env.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA") or env["CI_COMMIT_SHA"]):
          sys.exit(f"The label {LABEL} is older than this commit. To approve it, take the label off and put it on again.")
      END
      then UNAPPROVED=; fi
    - promptreg check --offline ${UNAPPROVED:+--no-weakening} --report junit.xml --report report.html --report promptreg-summary.md
  # Posts the summary if GITLAB_COMMENT_TOKEN is set. It runs after a failure too, and cannot fail the job.
  after_script:
    - |
      python -I - <<'END'
      import itertools, json, sys
      from os import environ as env
      from pathlib import Path
      from urllib.error import HTTPError
      from urllib.request import Request, urlopen

      MARKER = "<!-- promptreg -->"
      if not env.get("CI_MERGE_REQUEST_IID") or env["CI_JOB_STATUS"] == "canceled":
          sys.exit()
      if not env.get("GITLAB_COMMENT_TOKEN"):
          print("There is no GITLAB_COMMENT_TOKEN, as on a fork. The summary is an artifact.")
          sys.exit()
      NOTES = f"projects/{env['CI_MERGE_REQUEST_PROJECT_ID']}/merge_requests/{env['CI_MERGE_REQUEST_IID']}/notes"

      def api(method, path, body=None):
          url = f"{env['CI_API_V4_URL']}/{path}"
          headers = {"PRIVATE-TOKEN": env["GITLAB_COMMENT_TOKEN"], "Content-Type": "application/json"}
          data = body and json.dumps({"body": body}).encode()
          with urlopen(Request(url, data, headers, method=method), timeout=30) as response:
              return json.load(response)

      def earlier_note():
          me = api("GET", "user")["id"]
          for page in itertools.count(1):
              notes = api("GET", f"{NOTES}?per_page=100&page={page}")
              for note in notes:
                  if note["author"]["id"] == me and note["body"].startswith(MARKER):
                      return note["id"]
              if len(notes) < 100:
                  return None

      file = Path("promptreg-summary.md")
      summary = file.read_text(encoding="utf-8") if file.exists() else "## promptreg: Could not check.\n"
      body = f"{MARKER}\n{summary}\nFor {env['CI_COMMIT_SHA']}. [The job]({env['CI_JOB_URL']}) has the full report."
      try:
          if earlier := earlier_note():
              api("PUT", f"{NOTES}/{earlier}", body)
          else:
              api("POST", NOTES, body)
      except OSError as error:
          if not (isinstance(error, HTTPError) and error.code == 403):
              sys.exit(f"The summary was not posted: {error}")
          print("This token may not comment. The summary is an artifact.")
      END
  artifacts:
    when: always
    paths: [report.html, promptreg-summary.md]
    reports:
      junit: junit.xml
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

# For a nightly schedule, with OPENAI_API_KEY as a masked, protected variable.
# It is one job, because a shard cannot fail on a fall in the score.
prompt-drift:
  script:
    - promptreg check --refresh --max-cost 8
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
