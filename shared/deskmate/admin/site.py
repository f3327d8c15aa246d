"""Admin's routes, and what happens around each page.

1. A page is shown by GET. Its forms POST to the same address, with the session's token.
2. A change is answered by a redirect, so that reloading repeats nothing.
3. A refusal shows the page again, with the reason and with what was typed.
4. Every rule is the management operations'. Templates only leave out what would be refused.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import urlencode

from aws_lambda_powertools.event_handler import APIGatewayHttpResolver, Response

from deskmate.admin import rendering
from deskmate.admin.browser import Form, Jar, PageError, View, not_found
from deskmate.admin.door import START_PATH, Door
from deskmate.admin.rendering import html, redirect
from deskmate.admin.routes import (
    agents,
    connections,
    grants,
    library,
    memory,
    records,
    schedules,
    settings,
    workspace,
)
from deskmate.admin.visit import Backend, Page
from deskmate.aws.telemetry import count, log_fault
from deskmate.manage.errors import Forbidden, Invalid, ManageError, NotFound, Stale
from deskmate.slack.api import SlackError
from deskmate.slack.manifest import SIGN_IN_PATH
from deskmate.store.workspace import NotInstalledError

_AREAS = (agents, grants, connections, library, memory, schedules, records, settings, workspace)
_NOTE_SECONDS = 60
# Escaped, even this many bytes stay within a cookie's 4 KB.
_NOTE_BYTES = 1200
_LAPSED = "Your session has ended, so nothing was changed. Sign in, then send the form again."


@dataclass(frozen=True)
class Refusal:
    form: Form
    reason: str
    problems: Mapping[str, str]
    """By field."""


def build(backend: Backend) -> APIGatewayHttpResolver:
    app = APIGatewayHttpResolver()

    def door() -> Door:
        return Door(backend, app.current_event)

    def mount(page: Page) -> None:
        @app.route(page.path, ["GET", "POST"])
        def serve(**parts: str) -> Response[str]:
            event = app.current_event
            here = f"{event.path}?{urlencode(event.query_string_parameters)}".removesuffix("?")
            return (_show if event.http_method == "GET" else _submit)(door(), page, here, parts)

    def explain(error: Exception) -> Response[str]:
        shown = _explained(error, app.lambda_context.aws_request_id)
        return html(Jar(app.current_event), View("error", {"error": shown}), shown.status)

    for page in (page for area in _AREAS for page in area.PAGES):
        mount(page)
    app.get("/admin/static/<name>")(rendering.static)
    app.get(START_PATH)(lambda: door().start())
    app.get(SIGN_IN_PATH)(lambda: door().finish())
    app.post("/admin/signout")(lambda: door().sign_out())
    app.not_found(lambda _: explain(not_found()))
    app.exception_handler(Exception)(explain)
    return app


def _show(door: Door, page: Page, here: str, parts: dict[str, str]) -> Response[str]:
    if (visit := door.visit()) is None:
        return door.invitation(here)
    with visit.names.fetching(page.listings):
        view = page.show(visit, **parts)
    return html(door.jar, view, visit=visit, notes=door.jar.take("notes").splitlines())


def _submit(door: Door, page: Page, here: str, parts: dict[str, str]) -> Response[str]:
    if (visit := door.visit()) is None:
        return door.invitation(here, _LAPSED)
    form = door.form(visit.session)
    if (action := page.actions.get(form["do"])) is None:
        raise not_found()
    try:
        done = action(visit, form, **parts)
    except (ManageError, SlackError) as error:
        refused = _explained(error)
        problems = error.problems if isinstance(error, Invalid) else {}
        refusal = Refusal(form, refused.advice, problems)
        view = page.show(visit, **parts)
        return html(door.jar, view, refused.status, visit=visit, notes=(), refusal=refusal)
    notes = "\n".join((done.message, *done.warnings)).encode()[:_NOTE_BYTES]
    door.jar.set("notes", notes.decode(errors="ignore"), _NOTE_SECONDS)
    return redirect(door.jar, done.then or here)


def _explained(error: Exception, request_id: str = "") -> PageError:
    match error:
        case PageError():
            return error
        case Forbidden():
            return PageError(HTTPStatus.FORBIDDEN, "You do not have access to this", str(error))
        case NotFound():
            return PageError(HTTPStatus.NOT_FOUND, "Not found", str(error))
        case Stale():
            advice = f"{error} Anything you typed is still below. Saving it replaces their edit."
            return PageError(HTTPStatus.CONFLICT, "That has changed meanwhile", advice)
        case Invalid():
            causes = error.problems.items()
            advice = " ".join(f"{key.replace('_', ' ').capitalize()}: {why}" for key, why in causes)
            return PageError(HTTPStatus.UNPROCESSABLE_ENTITY, "That cannot be done", advice)
        case ManageError():
            return PageError(HTTPStatus.UNPROCESSABLE_ENTITY, "That cannot be done", str(error))
        case NotInstalledError():
            return PageError(HTTPStatus.SERVICE_UNAVAILABLE, "Not set up yet", str(error))
        case SlackError():
            then = "Try again in a moment." if error.passing else "Run `deskmate doctor`."
            advice = f"Slack could not be asked ({error}). {then}"
            return PageError(HTTPStatus.BAD_GATEWAY, "Slack did not answer", advice)
    log_fault("admin_failed", error, request_id=request_id)
    count("Faults")
    advice = f"Try again. If it keeps happening, look in the logs for {request_id}."
    return PageError(HTTPStatus.INTERNAL_SERVER_ERROR, "Something went wrong", advice)
