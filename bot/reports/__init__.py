"""What the store says across watches: their failures, their runners, and a period in review.

Nothing here asks GitHub. Each function takes the watches to cover, and tells of no other.
"""
