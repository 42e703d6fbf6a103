from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from facelearn.service.api.http.callers import all_keys, cameraless
from facelearn.service.api.http.credentials import Caller, cookie_name
from facelearn.service.api.http.parameters import TheContext
from facelearn.service.store import keys, sessions

router = APIRouter(prefix="/v1/session", tags=["access"])


class Session(BaseModel):
    role: keys.Role
    name: str | None = Field(description="The key's name. It is null for the main key.")
    camera_ids: list[str] | None = Field(
        None,
        description="The cameras that the key is limited to. The field is left out for a key that may use every "
        "camera.",
        exclude_if=lambda ids: ids is None,
    )


@router.post("")
@all_keys
@cameraless
def sign_in(context: TheContext, request: Request, response: Response) -> Session:
    """Signs in: trades a key for a cookie. A request that uses the cookie to change something also needs the header
    `X-Requested-With`.
    """
    if not request.state.credential.is_cookie:  # Or a session could outlive its time for ever.
        token = sessions.start(context.database, request.state.caller.key_id, request.app.state.key)
        is_secure = request.scope["scheme"] == "https"
        response.set_cookie(
            cookie_name(request), token, sessions.SECONDS, httponly=True, samesite="strict", secure=is_secure
        )
    return get_session(request)


@router.get("")
@all_keys
@cameraless
def get_session(request: Request) -> Session:
    """Tells whose key or cookie the request was made with."""
    caller: Caller = request.state.caller
    ids = caller.scope.camera_ids
    return Session(role=caller.role, name=caller.name, camera_ids=None if ids is None else sorted(ids))


@router.delete("", status_code=204)
@all_keys
@cameraless
def sign_out(context: TheContext, request: Request, response: Response) -> None:
    """Signs out: ends the session, so that its cookie no longer works."""
    token = request.cookies.get(cookie_name(request), "")
    sessions.end(context.database, token, request.app.state.key, context.settings.data_dir)
    response.delete_cookie(cookie_name(request), httponly=True, samesite="strict")
