# Fails a merge request that makes the program slower. Add it to .gitlab-ci.yml.
# Put your own build in place of `make`, and your own workload in place of `./benchmark`.
# The runner needs perfquet on its PATH, and the right to record: `perfquet doctor` says what it lacks.
performance:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0" # the base commit may be far back
  script:
    - export BASE="$(mktemp -d)"
    - git archive "$CI_MERGE_REQUEST_DIFF_BASE_SHA" | tar -x -C "$BASE"
    - make -C "$BASE"
    - make
    - >-
      perfquet bench --name benchmark 'cd "$BASE" && ./benchmark' './benchmark'
      --also junit=performance.xml --also html=performance.html
  artifacts:
    when: always
    expose_as: performance
    paths:
      - performance.html
    reports:
      junit: performance.xml
