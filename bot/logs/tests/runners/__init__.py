"""A reader for each test runner. `bot.logs.tests.log` lists them."""
