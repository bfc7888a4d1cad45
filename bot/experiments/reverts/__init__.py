"""Makes the commit that reverts another, through the API and with no clone.

`commit.make_revert` is the way in, and `records` says what it can give.
"""
