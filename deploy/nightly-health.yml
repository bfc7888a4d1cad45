# Copy this to .github/workflows/. Name your nightlies, and the owner and version of the bot.
name: Nightly health
on:
  workflow_run: {workflows: [Nightly], types: [completed]} # by `name:`; each run wakes the bot
  schedule: [{cron: "17 */6 * * *"}] # for a run that never came, and for /bot commands
  workflow_dispatch:
jobs:
  poll:
    # A pull request's run, which may be a fork's, wakes nothing and costs nothing.
    if: contains('schedule workflow_dispatch push repository_dispatch', github.event.workflow_run.event || github.event_name)
    runs-on: ubuntu-latest
    timeout-minutes: 25
    concurrency: nightly-health-bot # one at a time, since they hand one database on
    permissions: {actions: read, checks: read, contents: read, issues: write, pull-requests: read}
    steps:
      - uses: OWNER/nightly-health-bot@VERSION
