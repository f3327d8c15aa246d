"""A schedule runs once for each occurrence, as its creator, where it was asked for."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

from deskmate.manage import pausing
from deskmate.playground.model.script import Fail, Use
from deskmate.playground.slack.message import words
from deskmate.store import runs, schedules
from tests.scenarios.test_approvals import REMEMBER, VOID, refund, refunds
from tests.scenarios.workspace import Clock, Workspace

DAILY = {"cron": "0 17 * * *"}


def create(**timing):
    return Use("schedule", {"action": "create", "prompt": "Check A < B & report.", **timing})


def scheduled(workspace, person="ines", where="#billing", **timing):
    workspace.model.script(create(**timing), "Will do.")
    return workspace.say(person, where, "@support check it later")


def stored():
    [schedule] = schedules.of_agent("support")
    return schedule


def come_round(workspace, *responses):
    workspace.model.script(*responses)
    # Whatever the time of day, what Slack said about people has been forgotten by then.
    workspace.wait(max(stored().next_at - workspace.clock() + 1, 61))


def posts(slack):
    return [each for each in slack.messages("#billing") if each.from_app]


def control(workspace, person, thread, action):
    workspace.model.script(Use("schedule", {"action": action, "id": stored().id}), "Right.")
    workspace.say(person, thread, f"{action} it")
    return next(iter(workspace.model.requests[-1].results), None)


def test_a_reply_under_a_scheduled_post_reaches_its_agent(workspace, slack, model):
    scheduled(workspace, **DAILY)
    come_round(workspace, "Shall I chase these three invoices?")
    [post] = posts(slack)
    assert "Check A < B & report." in model.requests[-1].latest
    run = next(runs.newest_first())
    assert (run.woken_by, run.requester) == ("scheduled", slack.person("ines").id)

    workspace.stack.restart()
    thread = workspace.say("ines", workspace.thread(post), "yes")
    assert thread.authors() == ["Support"]
    assert "Shall I chase these three invoices?" in model.requests[-1].text


def test_one_from_the_configuration_file_runs_as_the_first_owner(workspace, slack):
    entry = {"id": "chase", "prompt": "Chase invoices.", "channel": "#billing", **DAILY}
    workspace.configure("support", schedules=[entry])
    come_round(workspace, "Chased.")
    assert [post.body for post in posts(slack)] == ["Chased."]
    assert next(runs.newest_first()).requester == slack.person("ines").id


def test_a_one_off_follows_up_in_its_thread_and_a_dms_schedule_does_too(workspace, slack, model):
    thread = scheduled(workspace, in_minutes=10)
    dm = scheduled(workspace, where=slack.dm("ines"), cron="*/10 * * * *")
    workspace.stack.restart()
    model.script("All clear.", "All clear.")
    workspace.wait(601)
    assert thread.bodies() == dm.bodies() == ["Will do.", "All clear."]
    workspace.wait(601)
    assert (len(thread.replies()), len(dm.replies()), thread.status) == (2, 3, None)


def test_ticks_that_overlap_a_slow_run_start_it_once(workspace, slack, model):
    scheduled(workspace, **DAILY)
    gate = workspace.gate()
    model.script([gate.pause, "It is five."])
    workspace.clock.advance(stored().next_at - workspace.clock())
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: workspace.stack.tick(), range(2)))
    gate.wait()
    workspace.clock.advance(30)
    workspace.stack.tick()
    gate.open()
    workspace.settle()
    workspace.wait(120)
    assert ([post.body for post in posts(slack)], len(model.requests)) == (["It is five."], 3)


def test_a_daily_time_follows_its_creators_zone_across_a_clock_change(local_aws):
    clock = Clock()
    clock.advance(datetime(2027, 3, 26, 12, tzinfo=UTC).timestamp() - clock())
    with Workspace(local_aws, clock=clock) as workspace:
        [reply] = scheduled(workspace, "odile", cron="0 9 * * *").replies()
        assert "(Europe/Paris), next on Sat 2027-03-27 09:00 CET" in words(reply.blocks)
        come_round(workspace)
        come_round(workspace)
        times = [datetime.fromtimestamp(float(post.ts), UTC) for post in posts(workspace.slack)]
    assert [f"{at:%d %H:%M}" for at in times] == ["27 08:00", "28 07:00"]


def test_its_creator_alone_pauses_runs_resumes_and_deletes_it(workspace, slack):
    thread = scheduled(workspace, **DAILY)
    assert control(workspace, "tomas", thread, "pause").is_error
    control(workspace, "ines", thread, "pause")
    come_round(workspace)
    assert not posts(slack)
    control(workspace, "ines", thread, "run_now")
    workspace.wait(60)
    assert "next on" in control(workspace, "ines", thread, "resume").text
    workspace.wait(60)
    assert len(posts(slack)) == 1
    assert (
        f"{stored().id}: At 17:00 every day (UTC)"
        in control(workspace, "tomas", thread, "list").text
    )

    control(workspace, "ines", thread, "delete")
    workspace.press("ines", thread.replies()[-1], "Approve")
    assert not schedules.of_agent("support")


def test_a_bad_time_is_refused_with_its_cause(workspace, model):
    causes = {
        "exactly one": {},
        "not both": {"at": "2099-01-01T09:00", "in_minutes": 5},
        "already passed": {"at": "2020-01-01T09:00"},
        "Give a year": {"at": "9999-12-31T23:59", "time_zone": "America/Lima"},
        "IANA": {"cron": "0 9 * * *", "time_zone": "Paris"},
        "every 5 minutes": {"cron": "* * * * *"},
    }
    model.script([create(**timing) for timing in causes.values()], "I could not.")
    workspace.say("ines", "#billing", "@support later")
    for cause, result in zip(causes, model.requests[-1].results, strict=True):
        assert (result.is_error, cause in result.text) == (True, True), result
    assert not schedules.of_agent("support")


def test_lost_authority_pauses_it_and_tells_its_creator_once(workspace, slack, model):
    scheduled(workspace, "tomas", **DAILY)
    slack.leave("tomas", "#billing")
    workspace.settle()
    come_round(workspace)
    workspace.wait(24 * 3600)
    [told] = slack.messages(slack.dm("tomas"))
    assert "is paused, because you or its Agent can no longer work" in told.body
    assert (stored().paused, posts(slack), len(model.requests)) == (True, [], 2)


def test_three_failures_in_a_row_pause_it_and_tell_its_creator(workspace, slack):
    scheduled(workspace, **DAILY)
    for response in (Fail(529), "Fine.", Fail(529), Fail(529), Fail(529)):
        assert not stored().paused
        come_round(workspace, response)
    [told] = slack.messages(slack.dm("ines"))
    assert (stored().paused, "it failed 3 times in a row" in told.body) == (True, True)


def test_a_one_off_waits_out_a_long_pause_and_can_still_ask_for_approval(workspace, model, orders):
    thread = scheduled(workspace, in_minutes=10)
    pausing.pause("support")
    workspace.wait(2 * 24 * 3600)
    assert len(thread.replies()) == 1
    pausing.resume("support")
    model.script(refund())
    workspace.wait(60)
    workspace.press("ines", thread.replies()[-1], "Approve")
    assert refunds(orders) == ["4821"]


def test_a_scheduled_request_is_linked_decided_and_stopped_where_it_was_posted(
    workspace, slack, model, orders
):
    workspace.configure("support", approvers=[slack.person("odile").id])
    scheduled(workspace, **DAILY)
    come_round(workspace, refund())
    [request], [copy] = posts(slack), slack.messages(slack.dm("odile"))
    assert f"/p{request.ts.replace('.', '')})" in copy.body
    model.script("Refunded.")
    workspace.press("odile", copy, "Approve")
    thread = workspace.thread(request)
    assert (posts(slack), thread.bodies()[-1], thread.status) == ([request], "Refunded.", None)
    assert "Check A < B & report." in model.requests[-1].text

    upload = Use("message", {"action": "upload-file", "filename": "why.txt", "content": "Late."})
    come_round(workspace, [upload, refund("17")])
    _, second, _file = posts(slack)
    workspace.say("ines", workspace.thread(second), "stop")
    workspace.press("odile", second, "Approve")
    assert (workspace.notices("odile"), refunds(orders)) == ([VOID], ["4821"])


def test_a_run_cannot_breed_another_unasked_and_its_share_button_answers(workspace, slack):
    slack.channel("#billing").shared = True
    workspace.clock.advance(61)
    scheduled(workspace, **DAILY)
    come_round(workspace, [REMEMBER, create(in_minutes=5)])
    [post] = posts(slack)
    assert (post.buttons, stored().cron) == (["Approve", "Deny", "Share"], DAILY["cron"])
    assert "Once, 5 min after approval" in post.body
    workspace.press("ines", post, "Share")
    assert workspace.notices("ines")[0].startswith("Shared.")
