"""Deskmate works whichever way Slack settles what its documentation leaves open."""

import threading
from dataclasses import asdict

import pytest

from deskmate.playground.model.script import Fail, Pause, Use
from deskmate.playground.slack.switches import Switches
from deskmate.slack import history
from tests.scenarios.switches import OTHER_WAY, flip
from tests.scenarios.test_tables import table
from tests.scenarios.test_task_rows import PLAN, read

PARAGRAPHS = [f"Point {number}: " + "detail " * 60 + "end." for number in range(18)]


@pytest.fixture(autouse=True)
def the_other_way(slack):
    flip(slack, OTHER_WAY.keys() - {"history_capped"})


def test_every_switch_has_another_way():
    defaults = asdict(Switches())
    assert {name for name in defaults if OTHER_WAY.get(name, False) == defaults[name]} == {
        "rate_limits"  # documented, and not open
    }


@pytest.mark.parametrize(
    ("transport", "is_echoed", "author"),
    [
        ("native", False, "Support"),
        ("update", True, "Support"),
        # Nothing tells Deskmate that the edit took the name off, so the footer must do.
        ("update", False, "Deskmate"),
    ],
)
def test_a_streamed_answer_arrives_whole_under_the_agents_name(
    workspace, slack, model, transport, is_echoed, author
):
    def shown():
        workspace.until(lambda: any(m.replies for m in slack.messages("#billing")))
        workspace.clock.advance(61)

    workspace.apply(f"settings: {{stream_transport: {transport}}}")
    slack.switches.readback_has_identity = is_echoed
    model.chunk = 2_000
    first, rest = PARAGRAPHS[0] + "\n\n", "\n\n".join(PARAGRAPHS[1:])
    model.script(Use("stream_answer", {}), [first, Pause(shown), rest])
    thread = workspace.say("ines", "#billing", "@support tell me everything")

    assert "\n\n".join(body.strip() for body in thread.bodies()).split("\n\n") == PARAGRAPHS
    assert set(thread.authors()) == {author}
    assert thread.replies()[-1].footer.startswith("Support | ")
    assert not any(reply.streaming for reply in thread.replies())


def test_a_table_joins_the_task_rows_that_were_streamed(workspace, slack, model):
    shown = threading.Event()
    slack.after("chat.startStream", lambda _: shown.set())
    workspace.apply("settings: {stream_transport: native}")
    model.script([PLAN, read(1)], [Pause(shown), table(7)], "Seven are open.")
    [reply] = workspace.say("ines", "#billing", "@finance list open invoices").replies()
    assert (reply.author, reply.body, len(reply.table["rows"])) == ("Finance", "Seven are open.", 8)
    assert (len(reply.tasks), reply.streaming) == (3, False)


@pytest.mark.assumes("history_capped")
def test_a_post_whose_response_is_lost_is_found_and_remembered(workspace, slack, model):
    slack.drop_response("chat.postMessage")
    model.script("14 invoices", "Three.")
    thread = workspace.say("ines", "#billing", "@Deskmate how many invoices are open?")
    workspace.say("tomas", thread, "@finance how many are late?")
    assert list(zip(thread.authors(), thread.bodies(), strict=True)) == [
        ("Deskmate", "14 invoices"),
        ("Finance", "Three."),
    ]
    assert model.requests[-1].text.count("14 invoices") == 1


def test_an_answer_to_a_deleted_root_does_not_stand_alone_in_the_channel(workspace, slack, model):
    workspace.expects_faults = True
    model.script(lambda _: slack.delete(slack.messages("#billing")[0]) or "14 invoices")
    workspace.say("ines", "#billing", "@support how many invoices are open?")
    assert (len(model.requests), slack.messages("#billing")) == (1, [])


def test_an_agent_with_no_user_group_is_reached_through_the_app(workspace):
    workspace.apply(
        'agents: [{handle: legal, name: Legal, instructions: Advise., channels: ["#ops"]}]'
    )
    assert workspace.say("ines", "#ops", "@Deskmate ask legal may we?").authors() == ["Legal"]


def test_a_direct_message_is_answered_in_its_own_thread(workspace):
    assert workspace.dm("ines", "@support hello").authors() == ["Support"]


def test_in_a_shared_channel_a_member_is_answered_and_an_outsider_is_not(workspace, slack):
    slack.add_person("zoe", "Zoe Marsh", team="T_OTHER")
    slack.add_channel("partners", ["ines", "zoe"], shared=True)
    workspace.configure("support", channels=["#partners"])
    assert workspace.say("zoe", "#partners", "@support hello").authors() == []
    assert workspace.say("ines", "#partners", "@support hello").authors() == ["Support"]


def test_with_history_capped_and_no_burst_allowance_each_message_is_answered(workspace, slack):
    flip(slack, ["history_capped"])
    slack.switches.rate_limits = True
    thread = workspace.say("ines", "#billing", "@support hello")
    workspace.say("tomas", thread, "and mine?")
    workspace.wait(60)
    assert thread.authors() == ["Support", "Support"]


def test_with_one_read_a_minute_a_press_that_needs_one_is_only_delayed(
    workspace, slack, model, orders
):
    slack.switches.history_capped = True
    model.script(Fail(400), Use("orders__refund_order", {"order_id": "4821"}), "Refunded.")
    thread = workspace.say("ines", "#billing", "@support refund order 4821")
    for label in ("Retry", "Approve"):
        history.one(workspace.api, thread.channel, thread.ts)
        workspace.press("ines", thread.replies()[-1], label)
        for _ in range(3):
            workspace.wait(61)
        workspace.clock.advance(61)
    _, request, answer = thread.replies()
    assert (request.buttons, answer.body, len(orders.calls)) == ([], "Refunded.", 1)
