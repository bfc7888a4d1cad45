"""What was read from each run's logs and test reports. A damaged record is simply read again."""

from collections.abc import Collection

from sqlalchemy import select

from bot.model.records import pack, unless_damaged
from bot.model.reports import JobReport, RunReports
from bot.store.database import Database, in_batches
from bot.store.tables import diagnoses, test_reports


class Diagnoses:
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
