"""Says whether a pull request's failures are its own, or those of the branch that it goes into."""
