# An invented outline, not the project's own file.
name: Build Linux wheels
on:
  push: {branches: [nightly]}
  workflow_dispatch:
jobs:
  wheels:
    runs-on: linux.12xlarge
    strategy:
      fail-fast: false
      matrix: {python: ["3.10", "3.11", "3.12", "3.13"]}
    steps: [{name: Build, run: ./wheels.sh}]
