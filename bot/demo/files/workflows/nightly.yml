# An invented outline, not the project's own file.
name: Nightly Wheel Build
on:
  schedule: [{cron: "0 2 * * *"}]
  workflow_dispatch:
concurrency: {group: nightly, cancel-in-progress: true}
jobs:
  wheel:
    name: build wheel
    runs-on: ubuntu-latest
    steps: [{run: ./wheel.sh}]
  internode:
    name: internode test (${{ matrix.platform }}, py${{ matrix.python }})
    needs: wheel
    runs-on: [self-hosted, "${{ matrix.platform }}"]
    strategy:
      fail-fast: false
      matrix: {platform: [MI300X_BNXT, MI355X_AINIC], python: ["3.10", "3.12"]}
    steps: [{name: Run tests, run: ./test.sh}]
  promote:
    name: promote to latest
    needs: internode
    runs-on: ubuntu-latest
    steps: [{run: ./promote.sh}]
  publish:
    name: publish to PyPI
    needs: promote
    runs-on: ubuntu-latest
    steps: [{run: ./publish.sh}]
