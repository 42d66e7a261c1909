import time

from vlnviz.studies.background import StudyProcess
from vlnviz.studies.request import Request
from vlnviz.studies.runs.files import studies_dir
from vlnviz.studies.runs.listing import list_runs


def test_a_study_in_its_own_process_is_watched_and_cancelled(tiny_runner, tmp_path, monkeypatch):
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path))
    study = StudyProcess(tiny_runner, Request(agents=("envdrop-mini",), seeds=100))
    while study.is_running and study.status.done < 2:
        time.sleep(0.02)
    study.cancel()
    assert (study.is_running, study.status.error, study.status.total) == (False, "", 203)
    assert 2 <= len(list_runs([studies_dir()])) < 203


def test_a_study_that_fails_keeps_its_message(tiny_runner):
    study = StudyProcess(tiny_runner, Request(presets=("tabel-6",)))
    while study.is_running:
        time.sleep(0.02)
    assert "Did you mean 'table-6'?" in study.status.error
