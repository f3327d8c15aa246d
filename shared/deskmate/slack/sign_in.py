"""Sign in with Slack, which is OpenID Connect's authorization code flow."""

from dataclasses import dataclass, field
from urllib.parse import urlencode, urljoin

import jwt

from deskmate.core.json_types import Json
from deskmate.slack.api import SlackApi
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
        answer = redeem(self.slack, code, self.client_id, self.client_secret, self.redirect_uri)
        if not answer.get("ok"):
            raise SignInError(f"Slack refused the sign-in ({answer.get('error')}).")
        return str(answer.get("id_token"))

    def _verified(self, token: str) -> Json:
        published, _ = self.slack.request("GET", "../openid/connect/keys")
        try:
            keys = jwt.PyJWKSet.from_dict(published)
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


def redeem(
    slack: SlackApi, code: str, client_id: str, client_secret: str, redirect_uri: str
) -> Json:
    """Slack's answer to a sign-in code, which may be a refusal."""
    fields = {
        "client_id": client_id,
        "client_secret": client_secret,
        "code": code,
        "redirect_uri": redirect_uri,
    }
    # Not `SlackApi.call`: Slack would read the bot's token as the client's credentials.
    answer, _ = slack.request("POST", "openid.connect.token", fields=fields, encode_multipart=False)
    return answer
