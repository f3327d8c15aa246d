"""The customer's own Slack app: creating it, and asking Slack about its credentials."""

import json
import secrets
import time
from dataclasses import dataclass, field
from urllib.parse import quote

import urllib3
from slack_sdk.signature import SignatureVerifier

from deskmate.core.json_types import Json
from deskmate.slack.api import SlackApi, SlackError
from deskmate.slack.manifest import BOT_SCOPES, EVENTS_PATH, SIGN_IN_PATH
from deskmate.slack.sign_in import redeem

APPS_PAGE = "https://api.slack.com/apps"

_CLIENT_REFUSALS = ("invalid_client_id", "bad_client_secret")
_COLD_START_SECONDS = 30


@dataclass(frozen=True)
class App:
    install_url: str
    client_id: str
    client_secret: str = field(repr=False)
    signing_secret: str = field(repr=False)


def creation_link(manifest: Json) -> str:
    prefilled = json.dumps(manifest, separators=(",", ":"))
    return f"{APPS_PAGE}?new_app=1&manifest_json={quote(prefilled, safe='')}"


def create(configuring: SlackApi, manifest: Json) -> App:
    """`configuring` holds a configuration token. Each call makes another app."""
    made = configuring.call("apps.manifest.create", manifest=manifest)
    keys = made["credentials"]
    # Not `oauth_authorize_url`, which hands a code to the app. This page shows the token itself.
    install_url = f"{APPS_PAGE}/{made['app_id']}/install-on-team"
    return App(install_url, keys["client_id"], keys["client_secret"], keys["signing_secret"])


def missing_scopes(slack: SlackApi) -> list[str]:
    """Slack lists what a token was granted only in a header."""
    bearer = {"Authorization": f"Bearer {slack.token()}"}
    answer, headers = slack.request("POST", "auth.test", headers=bearer)
    if error := answer.get("error"):
        raise SlackError("auth.test", error)
    granted = headers.get("x-oauth-scopes", "").replace(" ", "").split(",")
    return [scope for scope in BOT_SCOPES if scope not in granted]


def refuses_client(slack: SlackApi, origin: str, client_id: str, client_secret: str) -> bool:
    """Offers a made-up sign-in code, and sees whether Slack objects to the client instead."""
    answer = redeem(slack, "none", client_id, client_secret, origin + SIGN_IN_PATH)
    return answer.get("error") in _CLIENT_REFUSALS


def why_unverified(origin: str, signing_secret: str) -> str | None:
    """Test the request URL as Slack does. None if the stack answers the challenge."""
    challenge, now = secrets.token_hex(), str(int(time.time()))
    body = json.dumps({"type": "url_verification", "challenge": challenge})
    signature = SignatureVerifier(signing_secret).generate_signature(timestamp=now, body=body)
    headers = {
        "Content-Type": "application/json",
        "X-Slack-Request-Timestamp": now,
        "X-Slack-Signature": str(signature),
    }
    try:
        with urllib3.PoolManager(retries=False, timeout=_COLD_START_SECONDS) as http:
            answer = http.request("POST", origin + EVENTS_PATH, body=body, headers=headers)
    except urllib3.exceptions.HTTPError:
        return "no response"
    return None if challenge.encode() in answer.data else f"HTTP {answer.status}"
