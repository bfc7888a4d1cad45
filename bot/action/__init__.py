"""The bot as a GitHub Action. action.yml installs it, and runs `python -m bot.action`."""
