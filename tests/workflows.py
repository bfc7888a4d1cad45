"""Workflow files with the shapes that GPU projects' nightlies have."""

JOB = """
jobs:
  test:
    runs-on: [self-hosted, gpu]
    steps: [{run: ./ci.sh}]
"""

NIGHTLY = 'name: Nightly\non: {schedule: [{cron: "0 3 * * *"}], workflow_dispatch: }' + JOB

# Like mori's and DeepSpeed's: a new run cancels the live one on the same branch.
CANCELLING = (
    """name: Nightly
on: {schedule: [{cron: "0 3 * * *"}], workflow_dispatch: }
concurrency: {group: "nightly-${{ github.ref }}", cancel-in-progress: true}"""
    + JOB
)

# Like ATOM's: useless with its default input, and it cancels only away from main.
ACCURACY = (
    """name: Nightly
on:
  schedule: [{cron: "0 3 * * *"}]
  workflow_dispatch:
    inputs:
      run_qwen35_35b_a3b_fp8: {type: boolean, default: false}
      suite: {type: choice, options: [smoke, full], default: smoke}
      limit: {type: number}
      note: {type: string}
concurrency:
  group: accuracy-${{ github.ref }}-${{ github.event_name }}
  cancel-in-progress: ${{ github.ref != 'refs/heads/main' }}"""
    + JOB
)

# Like torchcomms': no schedule and no dispatch.
ON_PUSH = "name: Build\non: {push: {branches: [main]}, pull_request: }" + JOB

# Like RCCL's: the test is a called workflow, under a matrix, between a setup and a summary.
CALLER = """name: CI
on: {push: , pull_request: }
jobs:
  setup: {runs-on: ubuntu-latest, steps: [{run: ./configure}]}
  linux:
    name: Linux
    needs: setup
    strategy: {matrix: {family: [gfx94X, gfx950]}}
    uses: ./.github/workflows/linux.yml
  summary: {needs: [setup, linux], if: always(), runs-on: ubuntu-latest, steps: [{run: ./sum}]}
"""

MULTI_NODE = (
    """name: Multi-node
on:
  workflow_dispatch:
    inputs:
      amdgpu_families: {type: string}
      artifact_run_id: {type: string, required: true}"""
    + JOB
)

STAGED = """name: Nightly
on: {schedule: [{cron: "0 3 * * *"}], workflow_dispatch: }
jobs:
  build: {runs-on: [self-hosted, cpu], steps: [{run: make}]}
  test:
    needs: build
    runs-on: [self-hosted, gpu]
    timeout-minutes: 45
    steps: [{run: ./ci.sh}]
  publish: {needs: test, runs-on: ubuntu-latest, steps: [{run: ./upload}]}
  docs: {runs-on: ubuntu-latest, steps: [{run: make docs}]}
"""

# One job runs every two hours, and another only on the daily schedule.
TWO_SCHEDULES = """name: Checks
on: {schedule: [{cron: "0 */2 * * *"}, {cron: "0 3 * * *"}]}
jobs:
  smoke: {runs-on: gpu, steps: [{run: ./smoke}]}
  full:
    if: github.event.schedule == '0 3 * * *'
    runs-on: gpu
    steps: [{run: ./full}]
"""
