"""Every decision, as pure functions: facts in, a verdict or a plan out, each with its reason."""
