"""What changed between two runs: commits, packages and machines, and which of them is suspect."""
