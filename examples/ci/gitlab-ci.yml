default:
  image: python:3.13
  before_script:
    - pip install "git+https://example.com/promptreg.git@REVISION"

# Needs no variable, so it also runs on merge requests from forks.
prompts:
  variables:
    GIT_DEPTH: "0" # a shallow clone can lack the base, and then nothing is compared
  script:
    - promptreg check --offline --report junit.xml --report report.html
  artifacts:
    when: always
    paths: [report.html]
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
