"""What the gallery has found wrong with itself."""

from fastapi import APIRouter
from pydantic import BaseModel, Field
from sqlalchemy import Connection

from facelearn.pipeline.recognition.findings import Finding, FindingKind
from facelearn.service.api.http.callers import viewers
from facelearn.service.api.http.parameters import ShortPages, TheContext
from facelearn.service.api.http.replies import Page, numbered
from facelearn.service.documents import PersonName
from facelearn.service.store import people, samples

router = APIRouter(prefix="/v1/gallery", tags=["samples"])


class GalleryFinding(BaseModel):
    kind: FindingKind
    person: PersonName = Field(
        description="The person whose samples are in question. If the finding is about two people, this is the one "
        "who was enrolled later."
    )
    other: PersonName | None = Field(
        description="The person whom a misplaced sample shows, or null if it shows nobody who is enrolled. If the "
        "finding is about two people, this is the one who was enrolled first."
    )
    sample_ids: list[str] = Field(
        description="The ids of the misplaced or the weak samples. If the finding is about two people, these are a "
        "typical sample of `person` and then a typical sample of `other`."
    )


class FindingsPage(Page[GalleryFinding]):
    total: int = Field(description="The number of findings on all pages together.")
    complete: bool = Field(description="False while somebody has yet to be checked, so that more may be found.")


@router.get("/findings")
@viewers
def list_findings(context: TheContext, paging: ShortPages) -> FindingsPage:
    """Lists what the gallery has found wrong with itself. Misplaced samples come first, then one face under two names,
    then look-alikes, and last the people who have only weak samples.
    """
    part = numbered(paging)
    found, is_complete = context.inspection.findings()
    with context.database.read() as connection:
        items = _still_true(connection, found[part])
    next_cursor = str(part.stop) if part.stop < len(found) else None
    return FindingsPage(items=items, next_cursor=next_cursor, total=len(found), complete=is_complete)


def _still_true(connection: Connection, found: list[Finding]) -> list[GalleryFinding]:
    """Returns the findings with their people's names, leaving out any whose people or samples have gone."""
    rows = people.by_label(connection, (label for each in found for label in (each.label, each.other)))
    names = {label: PersonName(id=row.id, name=row.name) for label, row in rows.items()}
    ids = samples.ids_by_serial(connection, (serial for each in found for serial in each.serials))
    return [
        GalleryFinding(
            kind=each.kind,
            person=names[each.label],
            other=names.get(each.other),
            sample_ids=[ids[serial] for serial in each.serials],
        )
        for each in found
        if ids.keys() >= set(each.serials) and names.keys() >= {each.label, each.other} - {None}
    ]
