"""Every turn is recorded and charged, and a cap stops the next model call."""

import json

import pytest

from deskmate.core.spend import Usage, cost, month
from deskmate.playground.model.script import Fail, Turn, Use
from deskmate.store import runs, spend

READ = Use("message", {"action": "read"})
NOT_DELIVERED = "*Wake not delivered*\n"


def set_caps(within, **caps):
    within.apply(f"caps: {json.dumps(caps)}")


def test_a_run_records_steps_and_cost_but_no_content(workspace, slack, model):
    model.script(READ, "Marzipan ships in May.", Fail(529))
    thread = workspace.say("ines", "#billing", "@support when does Marzipan ship?")
    workspace.say("tomas", thread, "and Nougat?")
    failed, run = runs.newest_first()
    assert (run.agent, run.requester, run.woken_by) == ("support", slack.person("ines").id, "said")
    assert [(s.name, s.outcome) for s in run.meter.steps] == [
        ("model", "ok"),
        ("message", "ok"),
        ("model", "ok"),
    ]
    assert run.meter.usage != Usage()
    assert run.meter.cost == pytest.approx(cost(run.model, run.meter.usage))
    assert "Marzipan" not in str(run)
    assert (failed.ending, failed.id in thread.bodies()[-1]) == ("failed", True)
    assert list(runs.newest_first(before=failed.ref)) == [run]

    this_month, paid = month(run.started), pytest.approx(run.meter.cost, abs=1e-6)
    for payer in ("workspace", "agent", "person"):
        assert [total.cost for total in spend.totals(this_month, payer)] == [paid]
    assert [(total.id, total.cost) for _, total in spend.daily(this_month)] == [("support", paid)]


def test_a_response_that_breaks_off_is_still_charged(workspace, model):
    model.script(Turn("word " * 400, ending="cut"))
    workspace.say("ines", "#billing", "@support hello")
    [run] = runs.newest_first()
    assert (run.ending, run.meter.usage.output) == ("failed", 500)
    [total] = spend.totals(month(run.started), "workspace")
    assert total.cost == pytest.approx(cost(run.model, run.meter.usage), abs=1e-6)


def test_each_cap_turns_away_only_what_it_covers_until_the_month_ends(workspace, slack, model):
    def answers(person, handle):
        return bool(workspace.say(person, "#billing", f"@{handle} hello").replies())

    ines, tomas = (slack.person(name).id for name in ("ines", "tomas"))
    for payer in (("workspace", ""), ("agent", "support"), ("person", ines), ("person", tomas)):
        spend.charge(*payer, 10)
    set_caps(workspace, per_person=10, people={tomas: 50})
    workspace.configure("support", monthly_cap=10)
    assert [answers("ines", "finance"), answers("tomas", "support")] == [False, False]
    assert answers("tomas", "finance")
    set_caps(workspace, workspace=10)
    assert not answers("odile", "finance")
    assert [workspace.notices(name) for name in ("ines", "tomas", "odile")] == [
        [NOT_DELIVERED + "You have reached your monthly spend cap."],
        [NOT_DELIVERED + "Support has reached its monthly spend cap."],
        [NOT_DELIVERED + "This workspace has reached its monthly spend cap."],
    ]
    assert len(model.requests) == 1
    workspace.clock.advance(32 * 24 * 3600)
    assert answers("ines", "support")


def test_a_cap_reached_in_mid_turn_stops_the_next_model_call(workspace, model):
    set_caps(workspace, workspace=10)
    spend.charge("workspace", "", 9.99999)
    model.script(READ)
    [reply] = workspace.say("tomas", "#billing", "@support catch up").replies()
    assert ("a monthly spend cap was reached" in reply.body, len(model.requests)) == (True, 1)


def test_owners_are_told_once_at_four_fifths_of_a_cap(workspace, slack):
    set_caps(workspace, workspace=100)
    told = []
    for spent in (79, 1, 1):
        spend.charge("workspace", "", spent)
        workspace.say("tomas", "#billing", "@support hello")
        told.append([message.body[:29] for message in slack.messages(slack.dm("ines"))])
    assert told == [[], *[["This workspace has used $80.0"]] * 2]


def test_a_turn_finished_by_a_second_worker_is_charged_once(workspace, slack):
    with workspace.killable():
        slack.after("chat.postMessage", lambda _: workspace.kill())
        workspace.send("ines", "#billing", "@support hello")
    slack.heal()
    workspace.recover()
    [run] = runs.newest_first()
    [total] = spend.totals(month(run.started), "workspace")
    assert (total.runs, total.cost) == (1, pytest.approx(run.meter.cost, abs=1e-6))
