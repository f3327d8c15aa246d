"""Sign in with Slack, which is OpenID Connect's authorization code flow."""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode, urljoin

import jwt
import urllib3

from deskmate.core.json_types import Json
from deskmate.slack.api import SlackApi, SlackError
from deskmate.slack.manifest import USER_SCOPES

_ISSUER = "https://slack.com"
_TEAM, _PERSON = f"{_ISSUER}/team_id", f"{_ISSUER}/user_id"
_CLOCK_SKEW_SECONDS = 60


class SignInError(Exception):
    """Slack's answer does not prove who this is. The message is for the person signing in."""


@dataclass(frozen=True)
class SignIn:
    slack: SlackApi
    client_id: str
    client_secret: str = field(repr=False)
    team_id: str
    redirect_uri: str

    def authorize_url(self, state: str, nonce: str) -> str:
        query = {
            "response_type": "code",
            "scope": " ".join(USER_SCOPES),
            "client_id": self.client_id,
            "redirect_uri": self.redirect_uri,
            "state": state,
            "nonce": nonce,
            "team": self.team_id,
        }
        return urljoin(self.slack.base_url, f"../openid/connect/authorize?{urlencode(query)}")

    def person(self, code: str, nonce: str) -> str:
        """The id of whoever was given `code`. Raises SignInError, or SlackError for no answer."""
        claims = self._verified(self._id_token(code))
        if claims["nonce"] != nonce:
            raise SignInError("Slack answered a different sign-in than the one begun here.")
        if claims[_TEAM] != self.team_id:
            raise SignInError("You signed in to another Slack workspace than Deskmate's.")
        return str(claims[_PERSON])

    def _id_token(self, code: str) -> str:
        fields = {
            "client_id": self.client_id,
            "client_secret": self.client_secret,
            "code": code,
            "redirect_uri": self.redirect_uri,
        }
        answer = self._ask("POST", "openid.connect.token", fields=fields, encode_multipart=False)
        if not answer.get("ok"):
            raise SignInError(f"Slack refused the sign-in ({answer.get('error')}).")
        return str(answer.get("id_token"))

    def _verified(self, token: str) -> Json:
        try:
            keys = jwt.PyJWKSet.from_dict(self._ask("GET", "../openid/connect/keys"))
            return jwt.decode(
                token,
                keys[jwt.get_unverified_header(token)["kid"]].key,
                algorithms=["RS256"],
                issuer=_ISSUER,
                audience=self.client_id,
                leeway=_CLOCK_SKEW_SECONDS,
                options={"require": ["exp", "nonce", _TEAM, _PERSON]},
            )
        except (jwt.PyJWTError, KeyError) as error:
            raise SignInError("Slack's proof of who you are could not be verified.") from error

    def _ask(self, method: str, path: str, **body: Any) -> Json:
        # Not `SlackApi.call`: Slack would read the bot's token as the client's credentials.
        url = urljoin(self.slack.base_url, path)
        try:
            answer: Json = self.slack.http.request(method, url, **body).json()
        except (urllib3.exceptions.HTTPError, ValueError) as error:
            raise SlackError(path, "no_response") from error
        return answer
