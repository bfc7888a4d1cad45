"""What was read from each run's logs and test reports. A damaged record is simply read again."""

from collections.abc import Collection

from sqlalchemy import Column, Integer, LargeBinary, Table, Text, select

from bot.core.serialization import pack, unless_damaged
from bot.database.connection import Database, in_batches
from bot.database.tables import OF_A_RUN, key_column, metadata
from bot.logs.reports import JobReport, RunReports

diagnoses = Table(
    "diagnoses",
    metadata,
    key_column("run_id"),
    key_column("job_id"),
    Column("data", LargeBinary, nullable=False),
    info=OF_A_RUN,
)


# The JUnit reports of an attempt. `source` is a digest of the config that chose them.
test_reports = Table(
    "test_reports",
    metadata,
    key_column("run_id"),
    key_column("attempt", Integer),
    key_column("source", Text),
    Column("data", LargeBinary, nullable=False),
    info=OF_A_RUN,
)


class LogStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of_runs(self, run_ids: Collection[int]) -> dict[int, JobReport]:
        """The report on each log of these runs that has been read, by the job's id."""
        with self._database.transaction() as connection:
            return {
                row.job_id: report
                for batch in in_batches(run_ids)
                for row in connection.execute(
                    select(diagnoses).where(diagnoses.c.run_id.in_(batch))
                )
                if (report := unless_damaged(JobReport, row.data))
            }

    def put(self, run_id: int, job_id: int, report: JobReport) -> None:
        row = {"run_id": run_id, "job_id": job_id, "data": pack(JobReport, report)}
        self._database.upsert(diagnoses, [row])

    def test_reports(
        self, run_ids: Collection[int], source: str
    ) -> dict[tuple[int, int], RunReports]:
        """The reports that `source` chose in these runs, by the run's id and the attempt."""
        query = select(test_reports).where(test_reports.c.source == source)
        with self._database.transaction() as connection:
            return {
                (row.run_id, row.attempt): reports
                for batch in in_batches(run_ids)
                for row in connection.execute(query.where(test_reports.c.run_id.in_(batch)))
                if (reports := unless_damaged(RunReports, row.data))
            }

    def put_test_reports(self, run_id: int, attempt: int, source: str, reports: RunReports) -> None:
        row = {"run_id": run_id, "attempt": attempt, "source": source}
        self._database.upsert(test_reports, [row | {"data": pack(RunReports, reports)}])
