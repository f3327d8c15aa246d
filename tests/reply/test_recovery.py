import itertools

import pytest

from deskmate.core.reply import rows
from deskmate.core.reply.artifacts import Artifact
from deskmate.core.reply.reply import Reply
from deskmate.slack.api import SlackError
from tests.reply.test_delivery import PLAN, table

FIRST, SECOND = "One. " * 1500 + "End.", "Two. " * 1500 + "End."
ANSWER = Reply(
    f"{FIRST}\n\n{SECOND}", rows.settle_stop(PLAN), table(), files=(Artifact("a.csv", b"1"),)
)
NOTICE = Reply("That did not work.")


class LeaseLostError(Exception):
    pass


def deliver(desk, delivery, halt=list):
    """Two drafts and then the answer. Drafts may be shed, so each waits only for a call."""
    for text in ("One. ", "One. One. "):
        seen = len(desk.calls())
        desk.show(delivery, Reply(text, PLAN), lambda n=seen: halt() or len(desk.calls()) > n)
    return delivery.finish(ANSWER)


def assert_answered_once(desk):
    first, second, files = desk.settled()
    assert (first.body, second.body, len(first.tasks)) == (FIRST, SECOND, 4)
    assert second.table
    assert [file.name for file in files.files] == ["a.csv"]


@pytest.mark.parametrize(
    "switches",
    [
        {},
        {"stream_bytes": 3000},
        {"tables_in_streams": False},
        {"tables_count_toward_size": True},
        {"update_after_stream": False},
        {"metadata_survives": False},
        {"readback_has_identity": False},
        {"rate_limits": True},
        {"rate_limits": True, "burst_allowance": False},
    ],
    ids=str,
)
def test_the_answer_lands_however_slack_turns_out_to_behave(desk, transport, switches):
    for name, value in switches.items():
        setattr(desk.slack.switches, name, value)
    deliver(desk, desk.delivery(transport))
    assert_answered_once(desk)


@pytest.mark.parametrize("edited_draft", [False, True])
def test_a_message_that_loses_its_name_is_replaced(desk, transport, edited_draft):
    desk.slack.switches.update_keeps_identity = False
    delivery = desk.delivery(transport)
    desk.show(delivery, Reply("Draft"))
    if edited_draft:
        desk.show(delivery, Reply("Second thoughts"))
    delivery.finish(NOTICE)
    assert desk.bodies() == [NOTICE.text]


@pytest.mark.parametrize("fault", ["ratelimited", "internal_error", "dropped"])
def test_any_one_call_may_fail(desk, transport, fault):
    deliver(desk, desk.delivery(transport))
    for unlucky in range(len(desk.calls())):
        desk.new_thread()
        calls = itertools.count()

        def strike(call, calls=calls, unlucky=unlucky):
            if next(calls) != unlucky:
                return
            if fault == "dropped":
                desk.slack.drop_response(call.method)
            else:
                desk.slack.fail(call.method, fault)

        desk.slack.before("*", strike)
        deliver(desk, desk.delivery(transport, turn=f"t{unlucky}"))
        assert_answered_once(desk)
        desk.slack.heal()


@pytest.mark.parametrize("ending", [ANSWER, NOTICE], ids=["same reply", "a notice"])
@pytest.mark.parametrize("marks", [True, False], ids=["metadata", "no metadata"])
def test_a_successor_finishes_from_every_recorded_progress(desk, transport, ending, marks):
    desk.slack.switches.metadata_survives = desk.slack.switches.readback_has_identity = marks
    deliver(desk, desk.delivery(transport))
    records = len(desk.journal)
    # The worker dies just before or just after each record, or before its caller's last one.
    for fatal, stored in [*itertools.product(range(records), (False, True)), (None, False)]:
        desk.new_thread()
        died, files = [], len(desk.slack.files)

        def record(progress, fatal=fatal, stored=stored, died=died):
            if len(desk.journal) != fatal:
                return desk.record(progress)
            if stored:
                desk.record(progress)
            died.append(len(desk.calls()))
            raise LeaseLostError

        try:
            deliver(desk, desk.delivery(transport, record=record), halt=died.copy)
        except LeaseLostError:
            assert died == [len(desk.calls())]
        desk.delivery(transport, resume=True).finish(ending)
        if ending is ANSWER:
            assert_answered_once(desk)
            assert len(desk.slack.files) == files + 1
        else:
            assert desk.bodies() == [NOTICE.text]


def test_the_same_words_from_another_turn_are_not_mistaken_for_ours(desk):
    desk.slack.switches.metadata_survives = False
    desk.delivery(turn="t0").finish(Reply("Done."))
    desk.slack.fail("chat.postMessage", "internal_error")
    desk.delivery().finish(Reply("Done."))
    assert [message.body for message in desk.replies] == ["Done.", "Done."]


def test_a_top_level_post_is_read_back_too(desk):
    desk.slack.drop_response("chat.postMessage")
    progress = desk.delivery(thread_ts=None).finish(NOTICE)
    assert progress.posted == tuple(m.ts for m in desk.slack.messages(desk.channel)[1:])
    assert desk.calls() == ["chat.postMessage", "conversations.history"]


def test_finishing_a_finished_reply_records_and_calls_nothing(desk):
    desk.record(desk.delivery().finish(NOTICE))
    desk.delivery(resume=True).finish(NOTICE)
    assert (desk.calls(), len(desk.journal)) == (["chat.postMessage"], 3)


def test_a_deleted_draft_is_posted_afresh(desk, transport):
    delivery = desk.delivery(transport)
    desk.show(delivery, Reply("That"))
    desk.slack.delete(desk.replies[0])
    delivery.finish(NOTICE)
    assert desk.bodies() == [NOTICE.text]


@pytest.mark.parametrize("error", ["ratelimited", "channel_type_not_supported"])
def test_a_refused_stream_falls_back_to_edits(desk, error):
    desk.slack.fail("chat.startStream", error, times=None, retry_after=60)
    deliver(desk, desk.delivery("native"))
    assert_answered_once(desk)
    assert len(desk.calls("chat.startStream")) == 1


def test_the_final_does_not_wait_for_a_spent_edit_budget(desk, transport):
    delivery = desk.delivery(transport)
    desk.show(delivery, Reply("That"))
    for method in ("chat.update", "chat.stopStream"):
        desk.slack.fail(method, "ratelimited", times=None, retry_after=60)
    delivery.finish(NOTICE)
    assert desk.bodies() == [NOTICE.text]


@pytest.mark.parametrize("own_error", [True, False])
def test_the_stop_button_halts_the_stream_and_the_reply_still_closes(desk, own_error):
    desk.slack.switches.stop_has_own_error = own_error
    delivery = desk.delivery("native")
    desk.show(delivery, Reply("Half"))
    desk.slack.press_stop(desk.ines, desk.channel, desk.root)
    desk.show(delivery, Reply("Half of it"), until=lambda: desk.calls("chat.appendStream"))
    delivery.finish(Reply("Half", notes=("Stopped.",)))
    assert (delivery.halted, desk.bodies()) == (own_error, ["Half"])


@pytest.mark.parametrize(
    ("error", "most_seconds"),
    [("is_archived", 0), ("token_revoked", 0), ("ratelimited", 30), ("internal_error", 30)],
)
def test_a_reply_that_cannot_land_raises(desk, error, most_seconds):
    desk.slack.fail("chat.postMessage", error, times=None)
    start = desk.now
    with pytest.raises(SlackError, match=error):
        desk.delivery().finish(NOTICE)
    assert most_seconds / 2 <= desk.now - start <= most_seconds


def test_a_reply_to_a_deleted_root_is_not_left_in_the_channel(desk):
    desk.slack.switches.deleted_root_lands_top_level = True
    desk.slack.delete(desk.root)
    with pytest.raises(SlackError, match="thread_not_found"):
        desk.delivery().finish(NOTICE)
    assert desk.slack.messages(desk.channel) == []
