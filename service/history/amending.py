"""Changes the history when a user says who was in a visit."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from sqlalchemy import Connection

from facelearn.pipeline.recognition.decisions import Decision
from facelearn.service.context import Context
from facelearn.service.store import corrections, erasure, events, recognitions, visits, votes
from facelearn.service.store.events import Happening
from facelearn.service.store.scopes import EVERY_CAMERA


def confirm_visits(context: Context, connection: Connection, ids: Iterable[str], label: int | None) -> None:
    """Notes that a user has said who was in these visits. No worker may change that afterwards."""
    word = Decision(label, float(label is not None), label)
    rename_visits(context, connection, dict.fromkeys(ids, word), by_user=True)


def rename_visits(
    context: Context, connection: Connection, decisions: Mapping[str, Decision], *, by_user: bool = False
) -> None:
    """Gives visits a name or takes their name away, and announces the change.

    Afterwards, no track and no undelivered event still says otherwise.
    """
    before = {visit.id: visit for visit in recognitions.several(connection, EVERY_CAMERA, decisions)}
    by_name = defaultdict[tuple[int | None, bool | None], dict[str, float]](dict)
    for id in before:
        label, score, verified = decisions[id].given
        by_name[label, verified][id] = score
    votes.put(connection, {id: decisions[id].votes for id in before})
    for (label, verified), scores in by_name.items():
        recognitions.rename(connection, scores, label, confirmed=by_user, verified=verified is not False)
        events.retract(connection, scores, but=label)
        corrections.note_shown(connection, scores, label if verified else None)
        if label is not None and verified:
            corrections.withdraw(connection, scores, label)
        else:
            for id in scores:
                _explain(connection, id, decisions[id], by_user=by_user)
        if not context.settings.crop_days_for(is_named=label is not None):
            visits.drop_crops(connection, *scores)
    renamed = sorted(recognitions.several(connection, EVERY_CAMERA, before), key=lambda visit: visit.first_seen)
    news = [Happening("corrected", visit, before=before[visit.id]) for visit in renamed]
    events.add(connection, news, context.front_end.space)


def _explain(connection: Connection, id: str, decision: Decision, *, by_user: bool) -> None:
    """Stores the reason why a visit has no verified name now.

    If a user took the name away and the visit has a face, the reason is `stranger`. Otherwise, if no face was judged,
    the visit gets back the reason that it had before its name.
    """
    reason = decision.reason if decision.evidence.frames else None
    if by_user and not recognitions.is_faceless(connection, id):
        reason = "stranger"
    recognitions.explain(connection, id, reason, decision.candidates)


def remove_visit(connection: Connection, id: str, correction_id: str | None) -> None:
    """Deletes a visit that was no face.

    Its last event says that it was corrected to nobody, which every client understands.
    """
    visit = recognitions.get(connection, EVERY_CAMERA, id)
    gone = replace(visit, label=None, score=0, ended=True, verified=True)
    events.add(connection, [Happening("corrected", gone, replaces=id, before=visit)])
    erasure.bar_tracks(connection, [id], correction_id)
    recognitions.remove(connection, id)
