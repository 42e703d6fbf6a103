"""Beside capture processes, the match worker takes several reports to a transaction."""

from dataclasses import replace

import pytest

from facelearn.service.bus.channels import LocalBus
from facelearn.service.bus.messages import CameraReport, faces_of
from facelearn.service.workers.match import GATHER_SECONDS, MOST_EACH, MatchWorker


@pytest.mark.one_process
def test_it_pauses_after_reports_unless_it_is_behind_or_alone(api, monkeypatch):
    context = replace(api.context, bus=LocalBus())
    context.bus.hurry()

    def pauses(reports, **options):
        worker, waited = MatchWorker(context, **options), []
        monkeypatch.setattr(worker.stopping, "wait", waited.append)
        context.bus.clear(faces_of("door"))
        for sequence in range(reports):
            context.bus.put(faces_of("door"), CameraReport("door", sequence, context.front_end.space.id, []))
        worker.step()
        assert worker.progress().handled == min(reports, MOST_EACH)
        assert all(seconds <= GATHER_SECONDS for seconds in waited)
        return len(waited)

    assert [pauses(reports, gathers=True) for reports in (0, 1, 2 * MOST_EACH - 1, 2 * MOST_EACH)] == [0, 1, 1, 0]
    assert pauses(1) == 0
