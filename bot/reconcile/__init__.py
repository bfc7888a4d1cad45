"""The order of a pass: collect, assess, plan and apply. Start at `passes.py`."""
