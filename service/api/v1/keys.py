from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field

from facelearn.service.api.http.callers import admins
from facelearn.service.api.http.parameters import TheContext
from facelearn.service.api.http.problems import documented
from facelearn.service.api.http.replies import Page
from facelearn.service.documents import Time
from facelearn.service.errors import Missing
from facelearn.service.names import clean_name
from facelearn.service.store import keys

router = APIRouter(prefix="/v1/keys", tags=["access"])

CameraIds = Annotated[
    list[str] | None, Field(description="The only cameras that the key may use. With null, it may use every camera.")
]


class NewKey(BaseModel, extra="forbid"):
    name: str = Field(
        description="The key's name. The audit shows this name, so name a place or a job and not a person."
    )
    role: keys.Role = Field(
        "viewer",
        description="What the key may do. A key with the role `device` can only post photos to a camera's `/frames`.",
    )
    camera_ids: CameraIds = None


class Key(BaseModel):
    id: str
    name: str
    role: keys.Role
    camera_ids: CameraIds
    created_at: Time
    key: str | None = Field(
        None, description="The secret key itself. It is shown only in the reply to the request that makes the key."
    )


@router.post("", status_code=201, responses=documented({409: "Another key has that name."}))
@admins
def add_key(context: TheContext, new: NewKey) -> Key:
    """Makes a named key. Only this reply shows the secret key itself."""
    with context.database.write() as connection:
        key = keys.add(connection, clean_name(new.name, context.settings.max_name_length), new.role, new.camera_ids)
        return Key(**vars(keys.find(connection, key)), key=key)


@router.get("")
@admins
def list_keys(context: TheContext) -> Page[Key]:
    """Lists the named keys, oldest first. The main key is not among them."""
    with context.database.read() as connection:
        return Page[Key](items=[Key(**vars(row)) for row in keys.every(connection)], next_cursor=None)


@router.delete("/{id}", status_code=204, responses=documented({404: "There is no such key."}))
@admins
def revoke_key(context: TheContext, id: str) -> None:
    """Revokes a key. The key stops working at once, and whoever signed in with it is signed out."""
    with context.database.write() as connection:
        if not (names := [key.name for key in keys.every(connection) if key.id == id]):
            raise Missing("key", id)
        keys.revoke(connection, names[0])
