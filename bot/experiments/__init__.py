"""Experiments, such as a bisect. Each asks one question about a failure or a number.

It does so through trials: runs at a commit, judged by that failure and not by their colour.
`kinds.py` lists the kinds. All else here but `bisect`, `odds` and `proposal` is shared by them.
"""
