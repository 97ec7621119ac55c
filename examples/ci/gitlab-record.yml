# Records the replies that a branch lacks, and pushes them. It runs no code from the branch.
#
# Add this job to the others. Start a pipeline on the default branch, with the variable
# RECORD_BRANCH. Two variables must be masked and protected, so that no other branch can read them:
#   OPENAI_API_KEY  the team's key
#   RECORD_TOKEN    a project access token with the scope write_repository
record-replies:
  variables:
    GIT_DEPTH: "0"
  resource_group: record-replies
  script:
    - |
      branch=${RECORD_BRANCH:-$CI_DEFAULT_BRANCH}
      git fetch --quiet origin "+refs/heads/*:refs/remotes/origin/*"
      git switch --quiet --detach "refs/remotes/origin/$branch"
      base=$(git merge-base "refs/remotes/origin/$CI_DEFAULT_BRANCH" HEAD)
      # The branch sets `prices`, so the calls are limited as well as the cost.
      # Leave out --max-cost if your model has no known price.
      promptreg check --offline --base "$base" > /dev/null ||
        promptreg record --base "$base" --max-calls 1000 --max-cost 5
      verdict=0
      promptreg check --offline --base "$base" || verdict=$?
      # Once a break is recorded, a later commit would take it for an old failure.
      if [ "$verdict" != 0 ] && [ "$branch" != "$CI_DEFAULT_BRANCH" ]; then exit "$verdict"; fi
      git add --all
      if git diff --cached --quiet; then exit "$verdict"; fi
      git -c user.name=promptreg -c user.email="noreply@$CI_SERVER_HOST" commit --quiet --message "Record the replies"
      push() {
        git -c credential.helper= -c credential.helper="!f() { echo username=oauth2; echo password=\$RECORD_TOKEN; }; f" \
          push "$CI_PROJECT_URL.git" "HEAD:refs/heads/$1"
      }
      if ! push "$branch"; then
        push "recordings-$CI_JOB_ID"
        echo "The push was refused. Merge the branch recordings-$CI_JOB_ID instead."
        exit 1
      fi
      exit "$verdict"
  rules:
    # Also after each push to it, since two green merge requests can leave it without a reply.
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && ($RECORD_BRANCH || $CI_PIPELINE_SOURCE == "push")
