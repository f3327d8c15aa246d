"""Signing in and out, and the check that each request passes."""

import hmac
import re
import secrets
from http import HTTPStatus
from urllib.parse import urlencode

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.utilities.data_classes.common import BaseProxyEvent

from deskmate.admin.browser import HOME, Form, Jar, PageError, View, form_of
from deskmate.admin.names import Names
from deskmate.admin.rendering import html, redirect
from deskmate.admin.visit import Backend, Visit
from deskmate.core.access import Person
from deskmate.core.reply.reply import public_base
from deskmate.manage.operations.manager import Actor, Manager
from deskmate.slack.manifest import SIGN_IN_PATH
from deskmate.slack.sign_in import SignIn, SignInError
from deskmate.store import facts, sessions, workspace
from deskmate.store.sessions import Session
from deskmate.store.table import Found
from deskmate.turns.directory import TRUSTED_SECONDS, Directory

START_PATH = "/admin/signin/start"

_ATTEMPT_SECONDS = 600
_OWN_PAGE = re.compile(r"/admin(?!/sign)(/[\w.-]{1,120}){0,4}(\?[\w=&%.+-]{1,300})?", re.ASCII)


class Door:
    """Serves one request."""

    def __init__(self, backend: Backend, event: BaseProxyEvent) -> None:
        self.jar = Jar(event)
        self._backend = backend
        self._event = event
        self._query = event.query_string_parameters
        self._found = Found()
        self._session = sessions.claimed_by(self.jar.get("session"))

    def visit(self) -> Visit | None:
        """None if nobody is signed in. One read gives the session, the roles and Slack's word."""
        if (session := self._session) is None:
            return None
        self._found.add([workspace.KEY, session.key, facts.person(session.person)])
        if self._found.get(session.key) is None:
            return None
        backend, actor = self._backend, Actor(session.person, "admin")
        reused = self._found if self._event.http_method == "GET" else None
        return Visit(
            session,
            self._full_member(session.person, TRUSTED_SECONDS),
            workspace.among(self._found),
            Manager(actor, backend.slack, backend.outside, reused),
            Names(backend.roster, session.person),
            self._query,
        )

    def form(self, session: Session) -> Form:
        form = form_of(self._event)
        if not _same(form["csrf"], session.csrf):
            advice = "Nothing was changed. Go back, reload the page and try again."
            raise PageError(HTTPStatus.FORBIDDEN, "That form is not from this session", advice)
        return form

    def invitation(self, then: str, problem: str | None = None) -> Response[str]:
        """The sign-in page, which leads on to the page `then`."""
        flow = self._flow()
        # On the origin that Slack returns to, or the attempt's cookie would be left behind.
        start = f"{self._origin()}{START_PATH}?{urlencode({'then': _own_page(then)})}"
        values = {"start": flow and start, "callback": self._origin() + SIGN_IN_PATH}
        return html(self.jar, View("sign_in", values), HTTPStatus.UNAUTHORIZED, problem=problem)

    def start(self) -> Response[str]:
        then = _own_page(self._query.get("then", ""))
        if (flow := self._flow()) is None:
            return self.invitation(then)
        state, nonce = secrets.token_urlsafe(), secrets.token_urlsafe()
        self.jar.set("attempt", f"{state} {nonce} {then}", _ATTEMPT_SECONDS)
        return redirect(self.jar, flow.authorize_url(state, nonce))

    def finish(self) -> Response[str]:
        state, nonce, then, *_ = [*self.jar.take("attempt").split(" "), "", ""]
        flow = self._flow()
        if not (flow and state and _same(state, self._query.get("state", ""))):
            return self.invitation(then, "That sign-in has expired, or began in another browser.")
        if not (code := self._query.get("code")):
            return self.invitation(then, "The sign-in was cancelled in Slack.")
        try:
            person = flow.person(code, nonce)
        except SignInError as error:
            return self.invitation(then, str(error))
        self._full_member(person, max_age=0)
        self.jar.set("session", sessions.begin(person).cookie, sessions.SECONDS)
        return redirect(self.jar, _own_page(then))

    def sign_out(self) -> Response[str]:
        if self._session:
            self.form(self._session)
            sessions.end(self._session)
            self.jar.take("session")
        return redirect(self.jar, HOME)

    def _full_member(self, person_id: str, max_age: float) -> Person:
        directory = Directory(self._backend.slack, self._backend.clock, self._found)
        person = directory.person(person_id, max_age)
        if person.barred:
            advice = "Guests, people from other organisations and closed accounts cannot use it."
            raise PageError(HTTPStatus.FORBIDDEN, "Admin is for full members", advice)
        return person

    def _flow(self) -> SignIn | None:
        """None until the app's client id and secret are stored."""
        secret = self._backend.credentials
        stored = secret.recheck()
        if not (stored.client_id and stored.client_secret):
            return None
        team_id = workspace.among(self._found).install.team_id
        slack, callback = self._backend.slack, self._origin() + SIGN_IN_PATH
        return SignIn(slack, stored.client_id, stored.client_secret, team_id, callback)

    def _origin(self) -> str:
        stored = workspace.among(self._found).install.origin
        if origin := public_base(self._backend.public_url, stored):
            return origin
        advice = "Check the stack's PublicUrl, or run `deskmate setup` again."
        raise PageError(HTTPStatus.SERVICE_UNAVAILABLE, "Admin does not know its address", advice)


def _own_page(path: str) -> str:
    """So that no link can send someone elsewhere once they have signed in."""
    return path if _OWN_PAGE.fullmatch(path) else HOME


def _same(one: str, other: str) -> bool:
    return hmac.compare_digest(one.encode(), other.encode())
