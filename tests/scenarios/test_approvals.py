"""A write waits for a person, runs once if they approve it, and is always reported."""

from itertools import count

import pytest

from deskmate.manage import pausing
from deskmate.playground.model.script import Fail, Use
from deskmate.playground.slack.message import words

VOID = "That request no longer stands, and nothing was run. Ask again."
REMEMBER = Use("remember", {"text": "Ines prefers store credit."})


def refund(order="4821"):
    return Use("orders__refund_order", {"order_id": order})


def refunds(orders):
    return [arguments["order_id"] for tool, arguments in orders.calls if tool == "refund_order"]


def requested(workspace, order="4821"):
    workspace.model.script(refund(order))
    thread = workspace.say("ines", "#billing", f"@support refund order {order}")
    return thread, thread.replies()[-1]


def die_at_journal(workspace, moment, page, nth=0):
    """Kill the worker just before or after its nth write that names `page`."""
    writes = count()

    def hook(_service, operation, body):
        if (
            operation == "UpdateItem"
            and f'"{page}"' in str(body).replace("'", '"')
            and next(writes) == nth
        ):
            workspace.kill()
            return "Killed"
        return None

    getattr(workspace.aws, moment)(hook)


@pytest.mark.assumes("history_capped")
def test_the_refund_is_looked_up_asked_for_and_made_once(workspace, slack, model, orders):
    model.script(Use("orders__lookup_order", {"order_id": "4821"}), ["It qualifies.", refund()])
    thread = workspace.say("ines", "#billing", "@support can we refund order 4821?")
    [request] = thread.replies()
    assert "Walnut desk lamp" in model.requests[1].results[0].text
    assert request.body.startswith("It qualifies.\n\n**Approval needed** from Ines Duarte")
    assert 'orders__refund_order {\n  "order_id": "4821"\n}' in request.body
    assert (request.buttons, refunds(orders), thread.status) == (["Approve", "Deny"], [], None)

    workspace.press("tomas", request, "Approve")
    assert workspace.notices("tomas")[0].startswith("You are not one of the people")
    model.script("Nothing yet.", "Order 17 has shipped.")
    workspace.react("ines", request, "white_check_mark")
    workspace.say("tomas", thread, "and order 17?")
    assert (thread.bodies()[-1], refunds(orders)) == ("Order 17 has shipped.", [])

    workspace.stack.restart()
    model.script("Refunded $89.00.")
    with slack.holding_events() as presses:
        slack.press("ines", request, "Approve")
        slack.press("ines", request, "Approve")
    for press in (*presses, presses[0]):
        slack.redeliver(press)
        workspace.settle()
    assert (refunds(orders), thread.bodies()[3:]) == (["4821"], ["Refunded $89.00."])
    assert "Refunded $89.00 for order 4821." in model.requests[-1].latest
    assert "Walnut desk lamp" in model.requests[-1].text
    assert workspace.notices("ines") == ["That has already been decided."]
    assert (request.buttons, thread.status) == ([], None)
    assert "Approved by Ines Duarte." in words(request.blocks)
    seen = [[r.body for r in model.requests], slack.calls, workspace.logs.lines, workspace.stored()]
    assert orders.token not in str(seen)


def test_a_denied_call_never_runs_and_the_agent_is_told(workspace, model, orders):
    thread, request = requested(workspace)
    workspace.press("ines", request, "Deny")
    assert "Ines Duarte denied orders__refund_order" in model.requests[-1].latest
    assert "Denied by Ines Duarte." in words(request.blocks)
    assert (refunds(orders), len(thread.replies())) == ([], 2)


def test_an_expired_request_says_so(workspace, orders):
    _, request = requested(workspace)
    for _ in ("while it is still stored", "once it is not"):
        workspace.clock.advance(24 * 3600 + 60)
        workspace.press("ines", request, "Approve")
    assert workspace.notices("ines") == 2 * [
        "That request has expired, and nothing was run. Ask again."
    ]
    assert not refunds(orders)


@pytest.mark.assumes("dm_roots_have_thread_ts", "history_capped")
def test_named_approvers_alone_decide_and_can_do_so_from_their_dm(workspace, slack, orders):
    people = [slack.person(name).id for name in ("tomas", "odile")]
    workspace.configure("support", approvers=people)
    thread, request = requested(workspace)
    [[to_tomas], [to_odile]] = (slack.messages(slack.dm(name)) for name in ("tomas", "odile"))
    assert "from Tomas Novak or Odile Marchand" in request.body
    assert '"order_id": "4821"' in to_odile.body

    workspace.configure("support", approvers=people[1:])
    for person in ("ines", "tomas"):
        workspace.press(person, request, "Approve")
        assert workspace.notices(person)[0].startswith("You are not one of the people")
    workspace.press("odile", to_odile, "Approve")
    workspace.press("tomas", to_tomas, "Deny")
    assert (refunds(orders), len(thread.replies())) == (["4821"], 2)
    assert (request.buttons, to_odile.buttons) == ([], [])
    assert "Approved by Odile Marchand." in words(request.blocks)
    assert slack.messages(slack.dm("tomas"))[-1].body == "That has already been decided."


def test_what_happens_after_a_request_can_void_it(workspace, slack, orders):
    endings = [
        lambda thread: workspace.say("tomas", thread, "stop"),
        lambda thread: workspace.say("tomas", thread, "@Deskmate reset"),
        lambda thread: workspace.say("tomas", thread, "@finance take over"),
        lambda _: workspace.connect(orders, read=[]),
        lambda _: workspace.configure("support", approvers=[slack.person("odile").id]),
    ]
    for number, ending in enumerate(endings, 1):
        thread, request = requested(workspace)
        ending(thread)
        workspace.press("ines", request, "Approve")
        assert (workspace.notices("ines"), refunds(orders)) == ([VOID] * number, [])


@pytest.mark.assumes("history_capped")
def test_a_request_outlasts_a_pause_and_a_failure_after_the_write_reports_it(
    workspace, model, orders
):
    thread, request = requested(workspace)
    pausing.pause("support")
    workspace.press("ines", request, "Approve")
    assert (workspace.notices("ines"), refunds(orders)) == (
        ["*Wake not delivered*\nSupport is paused."],
        [],
    )

    pausing.resume("support")
    model.script(Fail(529))
    workspace.press("ines", request, "Approve")
    failure = thread.replies()[-1]
    assert "orders__refund_order ran and succeeded." in words(failure.blocks)
    assert (refunds(orders), failure.buttons) == (["4821"], [])
    workspace.say("ines", thread, "did it go through?")
    assert "orders__refund_order ran and succeeded." in model.requests[-1].text


def test_a_top_level_request_works_and_can_be_stopped_under_itself(workspace, slack, model, orders):
    workspace.apply("settings: {reply_to: off}")
    model.script(refund("17"), refund(), "Refunded.")
    workspace.say("ines", "#billing", "@support refund order 17")
    stopped = slack.messages("#billing")[-1]
    workspace.say("ines", workspace.thread(stopped), "stop")
    workspace.press("ines", stopped, "Approve")
    assert (workspace.notices("ines"), refunds(orders)) == ([VOID], [])

    workspace.say("ines", "#billing", "@support refund order 4821")
    workspace.press("ines", slack.messages("#billing")[-1], "Approve")
    assert (slack.messages("#billing")[-1].body, refunds(orders)) == ("Refunded.", ["4821"])


def test_a_crash_around_an_approved_write_never_repeats_it(workspace, slack, model, orders):
    crashes = [
        ("before", 0, 1, "It has now run"),
        ("after", 0, 0, "whether it took effect is unknown"),
        ("before", 1, 1, "whether it took effect is unknown"),
        ("after", 1, 1, "Refunded $89.00"),
    ]
    for moment, nth, runs, told in crashes:
        orders.calls.clear()
        thread, request = requested(workspace)
        with workspace.killable():
            die_at_journal(workspace, moment, "effects", nth)
            slack.press("ines", request, "Approve")
        model.script(refund(), "Here is how it went.")
        workspace.recover()
        [reply] = thread.replies()[1:]
        assert (len(refunds(orders)), reply.body) == (runs, "Here is how it went."), (moment, nth)
        assert told in model.requests[-2].latest
        assert "did not succeed" not in model.requests[-2].latest
        assert ("its outcome is unknown" in words(reply.blocks)) == ("unknown" in told)


def test_an_approved_write_that_failed_is_not_tried_again_after_a_crash(workspace, slack, orders):
    _, request = requested(workspace, "999")
    with workspace.killable():
        die_at_journal(workspace, "after", "effects", 1)
        slack.press("ines", request, "Approve")
    workspace.recover()
    assert refunds(orders) == ["999"]
    assert "It did not succeed" in workspace.model.requests[-1].latest


def test_what_runs_is_what_was_shown_though_a_crashed_attempt_asked_for_something_else(
    workspace, model, orders
):
    model.script(refund("17"), refund("4821"))
    with workspace.killable():
        die_at_journal(workspace, "before", "outcome")
        thread = workspace.send("ines", "#billing", "@support refund my order")
    workspace.recover()
    [request] = thread.replies()
    workspace.press("ines", request, "Approve")
    assert ('"4821"' in request.body, refunds(orders)) == (True, ["4821"])


def test_a_write_under_way_at_a_stop_finishes_and_is_reported(workspace, slack, model, orders):
    thread, request = requested(workspace)
    orders.mood = "hangs_after_acting"
    slack.press("ines", request, "Approve")
    workspace.until(lambda: refunds(orders))
    workspace.send("tomas", thread, "stop")
    workspace.until(lambda: thread.bodies()[-1].startswith("Stopped by"))
    orders.mood = "works"
    workspace.settle()
    assert "orders__refund_order ran and succeeded." in words(thread.replies()[-1].blocks)
    assert (refunds(orders), thread.status) == (["4821"], None)
    assert "Refunded" not in str(thread.bodies())


@pytest.mark.parametrize("through", ["no_reply", "an approval", "its own approval", "a crash"])
def test_a_saved_memorys_note_and_share_button_survive(workspace, slack, model, request, through):
    dm = slack.dm("ines")
    if through == "no_reply":
        thread = workspace.say("ines", dm, "@support hello")
        model.script([REMEMBER, Use("no_reply", {})])
        workspace.react("ines", thread.replies()[0], "brain")
    elif through == "an approval":
        request.getfixturevalue("orders")
        model.script([REMEMBER, refund()])
        thread = workspace.say("ines", dm, "@support note that, and refund it")
        workspace.press("ines", thread.replies()[0], "Approve")
    elif through == "its own approval":
        model.script(Use("message", {"action": "read"}), REMEMBER)
        thread = workspace.say("ines", dm, "@support catch up")
        workspace.press("ines", thread.replies()[0], "Approve")
    else:
        model.script(REMEMBER)
        with workspace.killable():
            die_at_journal(workspace, "after", "effects", 1)
            thread = workspace.send("ines", dm, "@support note that")
        workspace.recover()
    [shown] = (each for each in thread.replies() if "Remembered for here" in words(each.blocks))
    assert shown.buttons == ["Share"]
    workspace.press("ines", shown, "Share")
    assert thread.bodies()[-1].startswith("Shared.")
