# Copy this file to `.gitlab-ci.yml` and rocsmith.yml to `.gitlab/`, and keep `dist/` in .gitignore.
# A merge request gets the jobs that its change calls for. The default branch sweeps the whole stack.
include:
  - local: .gitlab/rocsmith.yml

workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      variables: { ROCSMITH_TIMES_POLICY: pull }
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

variables:
  ROCSMITH_TIMES_POLICY: pull-push

stages: [plan, sweep]

plan:
  extends: .rocsmith
  stage: plan
  variables:
    GIT_DEPTH: "0"
  script:
    - mkdir -p dist
    - times=; if [ -f dist/sweep/report.json ]; then times=--times=dist/sweep/report.json; fi
    - rocsmith matrix --env host --since "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --shards 4 $times
      --format gitlab --include .gitlab/rocsmith.yml > dist/jobs.yml
  artifacts:
    paths: [dist/jobs.yml]

sweep:
  stage: sweep
  needs: [plan]
  trigger:
    include:
      - artifact: dist/jobs.yml
        job: plan
    strategy: depend
