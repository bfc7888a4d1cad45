"""One module for each test framework whose output is read from a log."""
