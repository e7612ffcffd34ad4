# Copy this folder's contents into `.github/`, and keep `dist/` in .gitignore.
# A pull request gets the jobs that its change calls for. Every other run sweeps the whole stack.
name: sweep

on:
  pull_request:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: sweep-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  # Two variables of the repository: where rocsmith's source is, and the commit to use.
  ROCSMITH_GIT: ${{ vars.ROCSMITH_GIT }}
  ROCSMITH_REV: ${{ vars.ROCSMITH_REV }}

defaults:
  run:
    shell: bash

jobs:
  plan:
    runs-on: ubuntu-24.04
    outputs:
      matrix: ${{ steps.matrix.outputs.matrix }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: ./.github/actions/rocsmith
      - uses: actions/cache/restore@v4
        with:
          path: dist/sweep/report.json
          key: rocsmith-times-${{ github.run_id }}
          restore-keys: rocsmith-times-
      - name: Work out the jobs
        id: matrix
        env:
          SINCE: ${{ github.event.pull_request.base.sha }}
        run: |
          times=()
          if [ -f dist/sweep/report.json ]; then times=(--times dist/sweep/report.json); fi
          matrix=$(rocsmith matrix --since "$SINCE" --shards 4 "${times[@]}" --format github)
          echo "matrix=$matrix" >> "$GITHUB_OUTPUT"

  sweep:
    name: ${{ matrix.name }} (${{ matrix.gpus }})
    needs: plan
    # An empty matrix would fail the run.
    if: needs.plan.outputs.matrix != '{"include":[]}'
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    # This runner has no GPU, so GPU tests are only built. With runners that are labelled by GPU,
    # drop `--shards`, write `[self-hosted, "${{ matrix.gpus }}"]`, and add `--require-gpu`.
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/rocsmith
      - name: Build, verify and test
        env:
          ARGS: ${{ matrix.args }}
        run: |
          read -ra args <<< "$ARGS"
          rocsmith sweep "${args[@]}" --tier standard --locked --out dist
      - name: Show the result
        if: ${{ !cancelled() && matrix.kind != 'sweep' }}
        run: cat dist/sweep/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: ${{ matrix.name }}
          path: dist/sweep
          overwrite: true

  # Make this one the required check: its name stays the same, whatever the matrix holds.
  report:
    needs: [plan, sweep]
    if: always()
    runs-on: ubuntu-24.04
    env:
      HAS_SHARDS: ${{ contains(needs.plan.outputs.matrix, '"kind":"sweep"') }}
    steps:
      - uses: actions/checkout@v5
        if: env.HAS_SHARDS == 'true'
        with:
          persist-credentials: false
      - uses: ./.github/actions/rocsmith
        if: env.HAS_SHARDS == 'true'
      - uses: actions/download-artifact@v4
        if: env.HAS_SHARDS == 'true'
        with:
          pattern: sweep-*
          path: dist/shards
      - name: Join the shards
        if: env.HAS_SHARDS == 'true'
        run: |
          shopt -s globstar
          trap 'cat dist/sweep/summary.md >> "$GITHUB_STEP_SUMMARY" || true' EXIT
          rocsmith report merge dist/shards/**/report.json --out dist
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && env.HAS_SHARDS == 'true' }}
        with:
          name: report
          path: dist/sweep
          overwrite: true
      - uses: actions/cache/save@v4
        if: env.HAS_SHARDS == 'true' && github.event_name != 'pull_request'
        with:
          path: dist/sweep/report.json
          key: rocsmith-times-${{ github.run_id }}
      - name: Fail if a job did
        if: always()
        env:
          PLAN: ${{ needs.plan.result }}
          SWEEP: ${{ needs.sweep.result }}
        run: |
          [ "$PLAN" = success ]
          [ "$SWEEP" = success ] || [ "$SWEEP" = skipped ]
