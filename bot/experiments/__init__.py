"""Experiments, such as a bisect or a pin. Each asks one question about a failure or a number.

It does so through trials: runs at a commit, judged by that failure and not by their colour.
`kinds` has each kind's decision, and `terms` what it is to test. The kinds other than the bisect
test a change, and are called fixes. `collect` reads, `plan` decides, `apply` and `fixing` write.
"""
