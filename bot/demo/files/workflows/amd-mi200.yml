# An invented outline, not the project's own file.
name: amd-mi200
on:
  schedule: [{cron: "0 0 * * *"}]
  workflow_dispatch:
concurrency: {group: "mi200-${{ github.ref }}", cancel-in-progress: true}
env: {PIP_CONSTRAINT: "${{ github.workspace }}/constraints.txt"}
jobs:
  amd-tests:
    runs-on: [self-hosted, amd, mi200]
    steps:
      - {name: Unit tests, run: ./test.sh}
      - {name: Open an issue, if: failure(), uses: JasonEtco/create-an-issue@v2}
