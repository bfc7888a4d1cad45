"""The kinds of trouble. Each writes itself into a history from a night on, and returns its end."""

from benchmarks.failures.kinds import breakages, flakes, gaps, names

KINDS = {
    kind.__name__: kind
    for kind in (
        breakages.breakage,
        breakages.comeback,
        breakages.changed_error,
        breakages.other_gpu,
        breakages.spreads,
        flakes.flaky,
        flakes.rerun,
        flakes.retried,
        flakes.flaky_breaks,
        flakes.retried_breaks,
        flakes.varying_job,
        flakes.machine_fault,
        gaps.broken_build,
        gaps.shards,
        gaps.dead_leg,
        gaps.late_report,
        gaps.computed_matrix,
        names.volatile_name,
        names.renamed_job,
        names.moved_file,
        gaps.lost_database,
        gaps.late_start,
    )
}
