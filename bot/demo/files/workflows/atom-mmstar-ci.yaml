# An invented outline, not the project's own file.
name: MMStar accuracy
on:
  schedule: [{cron: "0 5 * * *"}]
  workflow_dispatch:
    inputs:
      run_qwen35_35b_a3b_fp8: {type: boolean, default: false}
      atom_commit: {type: string, default: ""}
jobs:
  accuracy:
    runs-on: [self-hosted, mi355]
    timeout-minutes: 300
    steps: [{name: Evaluate, run: ./evaluate.sh}]
