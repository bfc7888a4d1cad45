"""`bot check` tries `tests.artifacts` on the latest run."""

REPORT = '<testsuite><testcase classname="ring" name="test_sum"/></testsuite>'


def test_each_glob_and_each_artifact_gets_its_answer(story):
    run = story.night()
    run.upload("junit-gpu", {"out/report.xml": REPORT})
    run.upload("junit-cpu", {"report.txt": "ok"})
    story.watch(tests={"artifacts": ["junit-*", "junt-gpu"]})
    result = story.cli("check")
    assert result.code == 0
    assert "junit-gpu of run 1 reports 1 passed and 0 failed" in result.out
    assert "tests.files: junit-cpu: holds no file that matches **/*.xml" in result.out
    assert "'junt-gpu' matches no artifact of run 1 (did you mean 'junit-gpu'?)" in result.out
