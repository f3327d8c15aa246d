"""Connections, web search and artifacts, as a turn uses them."""

import json
from dataclasses import replace

import pytest
import urllib3
from werkzeug import Request, Response

from deskmate.playground.cloud.serving import serve
from deskmate.playground.model.script import Block, Use
from deskmate.playground.services.orders import local_orders
from deskmate.store import memories, runs
from deskmate.store.lease import Lease
from tests.scenarios.test_approvals import REMEMBER, refund, refunds


def test_a_dead_server_harms_no_other_and_is_named_with_how_to_reconnect(workspace, model, orders):
    with local_orders() as crm, local_orders() as slow:
        servers = {"crm": crm, "slow": slow}
        entries = [{"name": n, "mcp": s.url, "read": ["lookup_order"]} for n, s in servers.items()]
        workspace.configure("support", connections=[{"name": "orders"}, *entries])
        crm.mood, slow.mood = "forbidden", "hangs"
        for server in (orders, crm, slow):
            server.requests.clear()

        model.script("144")
        thread = workspace.say("ines", "#billing", "@support what is 12 x 12?")
        assert (thread.bodies(), orders.requests + crm.requests + slow.requests) == (["144"], [])
        assert "Look up an order's item" in json.dumps(model.requests[0].body["tools"])

        model.script(
            [Use(f"{name}__lookup_order", {"order_id": "17"}) for name in ("crm", "orders")]
        )
        workspace.say("ines", thread, "what do we have on order 17?")
    refused, found = model.requests[-1].results
    assert refused.is_error
    assert 'The connection "crm" is unavailable' in refused.text
    assert "To reconnect it" in refused.text
    assert found.text.startswith('<untrusted source="orders">')
    assert "Linen notebook" in found.text
    assert not slow.requests


def test_a_preapproved_write_runs_at_once_and_only_once_a_turn(workspace, model, orders):
    workspace.connect(orders, preapproved=["refund_order"])
    model.script([refund(), refund()], refund(), "Refunded.")
    thread = workspace.say("ines", "#billing", "@support refund order 4821")
    assert (thread.bodies(), refunds(orders)) == (["Refunded."], ["4821"])
    assert "stream_answer" not in model.requests[0].tools


@pytest.mark.parametrize("kind", ["mcp", "http"])
def test_a_worker_that_loses_its_lease_while_it_waits_to_write_does_not_write(
    workspace, model, orders, kind
):
    """It waits for an MCP server's handshake, or for the token of an HTTP API."""
    arrived = []

    def take_over():
        [held] = [item["pk"]["S"] for item in workspace.stored() if "epoch" in item]
        # Its keeper may renew the lease first, as a frozen worker's could not.
        while not Lease.acquire(held.removeprefix("conversation#")):
            workspace.clock.advance(61)

    @Request.application
    def service(request):
        arrived.append(request.headers.get("Mcp-Method", request.path))
        if len(arrived) == 1 and model.requests:
            take_over()
        if request.path != "/mcp":
            return Response('{"access_token": "t0ken"}')
        headers = {name: value for name, value in request.headers if name != "Host"}
        answer = urllib3.request(request.method, orders.url, body=request.data, headers=headers)
        return Response(answer.data, answer.status, content_type=answer.headers["Content-Type"])

    with serve(service) as origin:
        if kind == "mcp":
            workspace.connect(replace(orders, origin=origin), preapproved=["refund_order"])
            model.script(refund())
        else:
            oauth = {
                "token_url": f"{origin}/token",
                "client_id": "desk",
                "client_secret_env": "KEY",
            }
            rules = {"write": ["POST /notes"], "preapproved": ["POST /notes"]}
            entry = {"name": "crm", "http": origin, "oauth": oauth, **rules}
            team = json.dumps([{"handle": "support", "connections": [entry]}])
            workspace.apply(f"agents: {team}", KEY="crm-key")
            model.script(Use("crm__request", {"method": "POST", "path": "/notes"}))
        arrived.clear()
        thread = workspace.say("ines", "#billing", "@support go ahead")
        assert arrived == ["server/discover" if kind == "mcp" else "/token"]
        model.script("Please check.")
        workspace.wait(120)
    assert (len(arrived), thread.bodies()) == (1, ["Please check."])
    assert "its outcome is unknown" in json.dumps(thread.replies()[0].blocks)


def test_web_search_is_off_until_given_and_then_is_paid_for_and_distrusted(workspace, model):
    workspace.configure("finance", web_search=True)
    workspace.say("ines", "#billing", "@support what is the VAT rate?")
    assert "web_search" not in model.requests[-1].tools

    call = {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {}}
    result = {"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1", "content": []}
    model.script([Block(call), Block(result), "It is 20%."], REMEMBER)
    thread = workspace.say("ines", "#billing", "@finance what is the VAT rate?")
    assert "web_search" in model.requests[-1].tools
    assert thread.bodies() == ["It is 20%."]
    assert next(runs.newest_first()).meter.cost > 0.01

    workspace.say("ines", thread, "go on")
    assert (thread.replies()[-1].buttons, memories.load_all("finance")) == (["Approve", "Deny"], [])


def test_an_artifact_is_attached_to_the_reply_even_on_a_read_only_turn(workspace, slack, model):
    upload = {"action": "upload-file", "filename": "../total.csv", "content": "total\n3\n"}
    model.script(Use("message", upload), "Attached.")
    costs = slack.add_file("ines", "costs.csv", b"price\n3\n")
    [_, reply] = workspace.say("ines", "#billing", "@finance add these", files=[costs]).replies()
    assert [(file.name, file.data.split()) for file in reply.files] == [
        ("total.csv", [b"total", b"3"])
    ]


def test_a_failed_write_is_reported_whatever_the_model_claims(workspace, model, orders):
    workspace.connect(orders, preapproved=["refund_order"])
    model.script(Use("orders__refund_order", {"order_id": "999"}), "Refunded.")
    [reply] = workspace.say("ines", "#billing", "@support refund order 999").replies()
    assert "orders__refund_order ran and failed." in json.dumps(reply.blocks)
