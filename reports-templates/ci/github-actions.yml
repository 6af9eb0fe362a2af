# Fails a pull request that makes the program slower. Save it as .github/workflows/performance.yml.
# Put your own build in place of `make`, and your own workload in place of `./benchmark`.
# The runner needs perfquet on its PATH.
name: performance
on: pull_request
permissions:
  contents: read
jobs:
  bench:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # the merge commit, and its first parent, which is the target branch
      - name: Allow recording
        run: sudo sysctl kernel.perf_event_paranoid=1
      - name: Build both sides
        run: |
          git worktree add --detach "$RUNNER_TEMP/base" HEAD^1
          make -C "$RUNNER_TEMP/base"
          make
      - name: Compare them
        run: |
          perfquet bench --name benchmark 'cd "$RUNNER_TEMP/base" && ./benchmark' './benchmark' \
            --also "markdown=$GITHUB_STEP_SUMMARY" --also html=performance.html
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: performance
          path: |
            performance.html
            perfquet-data
