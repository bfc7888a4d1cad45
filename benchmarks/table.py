"""Prints a benchmark's figures beside their targets."""


def report(rows):
    """Prints (subject, target, measured, met) rows as they come. Returns the exit code."""
    print("| | Target | Measured | |\n|---|---|---|---|")
    missed = False
    for subject, target, measured, met in rows:
        print(f"| {subject} | {target} | {measured} | {'pass' if met else 'MISS'} |", flush=True)
        missed |= not met
    return int(missed)
