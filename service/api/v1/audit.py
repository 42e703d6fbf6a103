from typing import Annotated, Self

from fastapi import APIRouter
from pydantic import BaseModel, Field

from facelearn.service.api.http.callers import admins
from facelearn.service.api.http.filters import filtering
from facelearn.service.api.http.parameters import ShortPages, TheContext
from facelearn.service.api.http.replies import Page
from facelearn.service.documents import Time
from facelearn.service.store import audit
from facelearn.service.store.audit import AuditFilter, AuditRow

router = APIRouter(tags=["access"])


class AuditEntry(BaseModel):
    at: Time
    key: str = Field(description="Who did it: the name of a key, or `(main key)`, `(command line)` or `(service)`.")
    key_id: str | None
    action: audit.Action
    description: str = Field(description="The action in words, for people. The wording may change.")
    subject_id: str | None
    subject_name: str | None = Field(
        description="The name that the camera, key or webhook had at the time. A person's name is never kept here."
    )

    @classmethod
    def of(cls, row: AuditRow) -> Self:
        return cls(**vars(row), description=audit.WORDS[row.action])


@router.get("/v1/audit")
@admins
def list_audit(
    context: TheContext, paging: ShortPages, wanted: Annotated[AuditFilter, filtering(AuditFilter)]
) -> Page[AuditEntry]:
    """Lists the audit's entries, newest first. Every change, export and search has an entry."""
    with context.database.read() as connection:
        return Page[AuditEntry].of(audit.page(connection, wanted, paging), AuditEntry.of)
