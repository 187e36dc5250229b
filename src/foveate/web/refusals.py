"""How a request is turned down: a status, and one line in `detail`."""

from fastapi import HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from foveate.errors import NoSubjectError


class Refusal(BaseModel):
    """One line that names the cause, and the file if there is one."""

    detail: str
    no_subject: bool = Field(default=False, description="A stroke to keep would put it right.")


def busy(why: str) -> HTTPException:
    return HTTPException(503, f"{why}; try again shortly", {"Retry-After": "1"})


async def explained(_: Request, error: Exception) -> JSONResponse:
    """The answer to a request that is malformed, or that the pipeline refuses."""
    if isinstance(error, MemoryError):
        return JSONResponse({"detail": "out of memory"}, 507)
    detail = str(error)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        detail = f"{'.'.join(map(str, first['loc'][1:])) or 'the request'}: {first['msg']}"
    refusal = Refusal(
        detail=detail.encode(errors="replace").decode(),
        no_subject=isinstance(error, NoSubjectError),
    )
    return JSONResponse(refusal.model_dump(exclude_defaults=True), 422)
