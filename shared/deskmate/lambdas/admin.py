"""What browsers ask of the stack: avatars, and the Admin pages."""

from functools import cache
from typing import Any

from aws_lambda_powertools.event_handler import APIGatewayHttpResolver, Response

from deskmate.core.json_types import Json
from deskmate.core.settings import Switches
from deskmate.lambdas import wiring
from deskmate.lambdas.wiring import Handler, Runtime


def build(runtime: Runtime) -> Handler:
    public = APIGatewayHttpResolver()
    pages = cache(lambda: _pages(runtime))

    @public.get("/avatars/<name>")
    def avatar(name: str) -> Response[bytes]:
        # Imported here, so that no page waits for Pillow.
        from deskmate.admin import avatars

        headers = {"Cache-Control": "public, max-age=86400"}
        return Response(200, "image/png", avatars.png(name.removesuffix(".png")), headers)

    def handler(event: Json, context: Any) -> Any:
        resolve = public.resolve if event["rawPath"].startswith("/avatars/") else pages()
        return resolve(event, context)

    return handler


def _pages(runtime: Runtime) -> Handler:
    # Imported at the first page, so that Slack never waits for them when it fetches an avatar.
    from deskmate.admin import site
    from deskmate.admin.visit import Backend
    from deskmate.aws.vault import Vault
    from deskmate.connections.network import Network
    from deskmate.manage.outside import Outside

    wiring.connect_table(runtime)
    secret = wiring.slack_secret(runtime)
    vault = Vault(runtime.aws, runtime.require("DESKMATE_SECRET_PREFIX"))
    backend = Backend(
        slack=wiring.slack_api(runtime, secret),
        credentials=secret,
        outside=Outside(vault, Network(runtime.allow_loopback)),
        clock=runtime.clock,
        public_url=Switches.read(runtime.environ).public_url,
    )
    return site.build(backend).resolve
