# `make live` puts this in the sandbox. Only a dispatch starts its jobs, and each takes seconds.
name: Live check
on:
  workflow_dispatch:
    inputs:
      note: {type: string, description: Any text}
  push: {branches: [live-check/register]}
run-name: Live check ${{ inputs.note }}
permissions: {contents: read}
jobs:
  steady:
    if: github.event_name != 'push'
    runs-on: ubuntu-latest
    timeout-minutes: 2
    steps:
      - name: Pass
        run: echo "A partial re-run carries this job over."
  test:
    if: github.event_name != 'push'
    runs-on: ubuntu-latest
    timeout-minutes: 2
    steps:
      - uses: actions/checkout@v5
      - name: Test the lamp
        run: sh live-check/test.sh
      - uses: actions/upload-artifact@v6
        if: always()
        with: {name: junit, path: report.xml, retention-days: 1}
