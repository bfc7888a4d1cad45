name: Nightly health bot
description: Watches your nightlies, keeps one issue for each that breaks, and says why.
branding: {icon: moon, color: blue}

inputs:
  workflows:
    description: >-
      The workflow files of this repository to watch, with commas or line breaks between them.
      Default: every one with a schedule.
  config:
    description: The path of a config file, in place of `workflows`. Check the repository out first.
  token:
    description: The token to read and write with. The default reaches this repository only.
    default: ${{ github.token }}
  notify-urls:
    description: Where chat notices go, as in BOT_NOTIFY_URLS.
  dry-run:
    description: With `true`, the job summary shows what would be written, and nothing is.
    default: "false"

runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      id: python
      with:
        python-version: "3.12"
        update-environment: false

    # With -I, Python imports nothing from the workspace.
    - name: Install the bot
      shell: bash
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/bot-venv"
        "$RUNNER_TEMP/bot-venv/bin/python" -I -m pip install --quiet \
          -c "$GITHUB_ACTION_PATH/constraints.txt" "${GITHUB_ACTION_PATH}[notify]"
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}

    # A cache entry cannot be replaced, so each run saves a new one and restores the newest.
    - name: Restore the database
      id: restore
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/bot-state
        key: bot-state-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: bot-state-

    - name: Poll
      id: poll
      shell: bash
      run: |
        "$RUNNER_TEMP/bot-venv/bin/python" -I -m bot.action
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        BOT_NOTIFY_URLS: ${{ inputs.notify-urls || env.BOT_NOTIFY_URLS }}
        INPUT_WORKFLOWS: ${{ inputs.workflows }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_DRY_RUN: ${{ inputs.dry-run }}
        JOB_TOKEN: ${{ github.token }}
        RESTORED_KEY: ${{ steps.restore.outputs.cache-matched-key }}

    - name: Save the database
      if: always() && steps.poll.outputs.save == 'true' # a failed poll may have written too
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/bot-state
        key: bot-state-${{ github.run_id }}-${{ github.run_attempt }}
