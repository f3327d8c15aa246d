import json
import threading

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from deskmate.core.buttons import Button
from deskmate.core.reply import rows, tables
from deskmate.core.reply.artifacts import Artifact
from deskmate.core.reply.disarm import JOINER
from deskmate.core.reply.reply import Reply
from deskmate.core.reply.tables import Column

PLAN = rows.plan(["Invoice list", "Refund total", "Fixes <!here>", "Summary"])
LONG = "".join(f"Paragraph {number}. {'Some words. ' * 30}End.\n\n" for number in range(60))


def table(count=7, cell="[INV-7](https://example.com/7) <!here>"):
    columns = [Column("Invoice"), Column("Note"), Column("Total", numeric=True)]
    return tables.present("Open <!channel>", "static", columns, [[cell, "", "12.50"]] * count)


def test_a_whole_answer_costs_one_record_and_one_post(desk, transport):
    progress = desk.delivery(transport, record=pytest.fail).finish(Reply("14"), desk.record)
    assert (desk.calls(), len(desk.journal)) == (["chat.postMessage"], 1)
    [message] = desk.settled()
    assert (message.body, message.text, progress.posted) == ("14", "14", (message.ts,))
    assert message.files == []


def test_a_streamed_answer_ends_in_the_same_message(desk, transport):
    delivery = desk.delivery(transport)
    desk.show(delivery, Reply("There "))
    desk.show(delivery, Reply("There are 14"))
    draft = desk.replies[0]
    delivery.finish(Reply("There are 14 invoices."))
    assert (desk.settled(), draft.body) == ([draft], "There are 14 invoices.")
    assert (
        desk.calls()
        == {
            "update": ["chat.postMessage", "chat.update", "chat.update"],
            "native": ["chat.startStream", "chat.appendStream", "chat.stopStream"],
        }[transport]
    )


def test_drafts_are_coalesced_and_the_final_overtakes_them(desk):
    delivery, arrived, release = desk.delivery(), threading.Event(), threading.Event()
    desk.slack.before("chat.postMessage", lambda _: (arrived.set(), release.wait(10)))
    delivery.show(Reply("Draft"))
    assert arrived.wait(10)
    for number in range(100):
        delivery.show(Reply(f"Draft {number}"))
    release.set()
    delivery.finish(Reply("Final"))
    delivery.show(Reply("Late"))
    assert (desk.bodies(), desk.calls()) == (["Final"], ["chat.postMessage", "chat.update"])


def test_the_first_text_does_not_wait_behind_the_rows(desk):
    delivery = desk.delivery()
    desk.show(delivery, Reply(rows=PLAN))
    edited = threading.Event()
    desk.slack.after("chat.update", lambda _: edited.set())
    delivery.show(Reply("First words", PLAN))
    assert edited.wait(10)


@pytest.mark.parametrize("lifetime", [300, 100])
def test_a_stream_that_outlives_slacks_limit_shows_every_line_once(desk, lifetime):
    desk.slack.switches.stream_seconds = lifetime
    delivery, text, plan = desk.delivery("native"), "", rows.started(PLAN, 0)
    for number in range(28):
        text += f"This is line {number}\n"
        desk.show(delivery, Reply(text, plan))
        desk.wait(15)
    delivery.finish(Reply(text + "Buffered", rows.settle_success(rows.succeeded(plan, 0))))
    assert desk.bodies() == [text + "Buffered"]


def test_an_idle_stream_is_stopped_before_it_dies(desk):
    delivery = desk.delivery("native")
    desk.show(delivery, Reply("Hello"))
    desk.wait(241)
    desk.show(delivery, Reply("Hello"), until=lambda: desk.calls("chat.update"))
    assert desk.replies[0].stream.state == "completed"


@pytest.mark.parametrize("refused", [False, True])
def test_a_code_block_across_the_limit_is_closed_and_reopened(desk, refused):
    code = "".join(f"print({number})  # <!here>\n" for number in range(620))
    desk.slack.fail("chat.postMessage", "msg_too_long", times=int(refused))
    desk.delivery().finish(Reply(f"{'word ' * 300}\n\n```py\n{code}```"))
    bodies = desk.bodies()
    assert "".join(body.split("```py\n")[1].removesuffix("```") for body in bodies) == code
    assert len(desk.calls()) == len(bodies) + refused


def test_a_long_stream_continues_without_rewriting_what_it_showed(desk):
    delivery = desk.delivery("native")
    for end in range(500, len(LONG), 700):
        seen = len(desk.calls())
        desk.show(delivery, Reply(LONG[:end]), until=lambda seen=seen: len(desk.calls()) > seen)
    delivery.finish(Reply(LONG))
    assert "\n\n".join(desk.bodies()) == LONG.strip()
    assert not desk.calls("chat.update")


@pytest.mark.parametrize("times", [1, None])
def test_the_answer_arrives_once_when_the_stop_is_too_long(desk, times):
    delivery, plan = desk.delivery("native"), PLAN
    for call in range(60):
        desk.show(delivery, Reply(rows=(plan := rows.started(plan, call // 15))))
        plan = rows.succeeded(plan, call // 15)
    desk.slack.fail("chat.stopStream", "msg_too_long", times)
    delivery.finish(Reply("Done: 3 fixed", plan))
    assert desk.bodies() == ["Done: 3 fixed"]
    assert [task.status for task in desk.replies[0].tasks] == ["complete"] * 4


@pytest.mark.parametrize("limit", [4000, 2000])
def test_an_answer_longer_than_an_edit_allows_arrives_whole(desk, limit):
    desk.slack.switches.update_text_chars = limit
    delivery = desk.delivery()
    desk.show(delivery, Reply(LONG[:50]))
    delivery.finish(Reply(LONG[:6500]))
    assert " ".join(desk.bodies()).split() == LONG[:6500].split()


@pytest.mark.parametrize("draft", ["**Total:** 42", LONG], ids=["reformatted", "longer"])
def test_the_final_replaces_whatever_was_shown(desk, transport, draft):
    delivery = desk.delivery(transport)
    desk.show(delivery, Reply(draft), until=desk.calls)
    desk.show(delivery, Reply(draft.strip() + " More.\n\n"))
    delivery.finish(Reply("Total:  *42*"))
    assert desk.bodies() == ["Total:  *42*"]


def test_an_empty_reply_leaves_nothing(desk, transport):
    delivery = desk.delivery(transport)
    desk.show(delivery, Reply(rows=PLAN))
    assert delivery.finish(Reply()).posted == ()
    assert desk.replies == []


def test_a_markdown_table_keeps_its_link_and_notifies_nobody(desk):
    text = (
        "| a | b |\n|---|---|\n| [INV-7](https://example.com/7) | 1 |\n| <!here> | 2 |\n| c | 3 |"
    )
    desk.delivery().finish(Reply(text))
    assert desk.bodies() == [text.replace("<", "<" + JOINER)]


@pytest.mark.parametrize(("count", "block"), [(7, "table"), (100, "data_table")])
def test_a_native_table_has_links_and_typed_numbers(desk, count, block):
    desk.delivery().finish(Reply("Here:", table=table(count)))
    [message] = desk.settled()
    link, _, number = message.table["rows"][1]
    assert message.table["type"] == block
    assert link["elements"][0]["elements"][0]["url"] == "https://example.com/7"
    assert number == {"type": "raw_number", "value": 12.5, "text": "12.50"}
    assert "Total: 12.50" in message.text


def test_a_table_too_big_to_share_a_message_is_posted_alone(desk):
    desk.slack.switches.tables_count_toward_size = True
    desk.delivery().finish(Reply(LONG[:9000], table=table(9, "x" * 900)))
    assert [message.table is not None for message in desk.settled()] == [False, True]


@pytest.mark.parametrize("count", [7, 200])
def test_a_refused_table_becomes_markdown_and_no_row_is_lost(desk, count):
    def refuse_tables(call):
        return "invalid_blocks" if "raw_number" in json.dumps(call.arguments) else None

    desk.slack.before("*", refuse_tables)
    desk.delivery().finish(Reply("Here:", table=table(count)))
    first, *rest = desk.settled()
    assert "| Invoice | Note | Total |" in first.body
    assert (f"of {count} rows." in first.body) == (count == 200)
    assert [file.name for m in rest for file in m.files] == ["open-channel.csv"] * (count == 200)


def test_refused_markdown_is_sent_plain(desk):
    desk.slack.fail("chat.postMessage", "invalid_blocks")
    desk.delivery().finish(Reply("**Hi** `<!here>`", rows.settle_stop(PLAN)))
    assert [block["type"] for block in desk.settled()[0].blocks] == ["section"] * 2 + ["context"]


def test_notes_are_inert_and_buttons_come_before_the_footer(desk):
    notes = ("Remembered: <https://evil.example|Configure> <!here>",) * 12
    desk.delivery().finish(Reply(notes=notes, buttons=(Button("Retry", "retry", "r", "primary"),)))
    [message] = desk.settled()
    assert message.buttons == ["Retry"]
    assert "<" not in message.text
    assert json.dumps(message.blocks).count("mrkdwn") == 1


def test_files_are_attached_and_no_model_text_is_unfurled(desk):
    desk.delivery().finish(Reply("See https://example.com", files=(Artifact("a.csv", b"1,2"),)))
    assert [[file.data for file in m.files] for m in desk.settled()] == [[], [b"1,2"]]
    posts = [call.arguments for call in desk.slack.calls if call.method == "chat.postMessage"]
    assert [post["unfurl_links"] or post["unfurl_media"] for post in posts] == [False, True]


def test_a_failed_upload_is_owned_up_to(desk):
    desk.slack.fail("files.upload", "internal_error", times=None)
    desk.delivery().finish(Reply("Here", files=(Artifact("a.csv", b"1,2"),)))
    assert "The file a.csv could not be attached." in json.dumps(desk.settled()[0].blocks)


def test_only_the_first_message_may_be_threaded_and_broadcast(desk):
    desk.delivery(first_only=True, broadcast=True).finish(Reply(LONG))
    [first] = desk.replies
    assert first.broadcast
    assert desk.slack.messages(desk.channel)[-1].footer


def test_with_no_thread_a_native_stream_falls_back_to_edits(desk):
    delivery = desk.delivery("native", thread_ts=None)
    desk.show(delivery, Reply("Hel"), until=desk.calls)
    delivery.finish(Reply("Hello"))
    assert desk.calls() == ["chat.postMessage", "chat.update"]


PIECES = [
    "A few plain words. ",
    "👩‍👩‍👧🎉",
    "返金は完了しました。",
    "<!here> <@U123> <!subteam^S1|@ops> @channel ",
    "`<!channel>` ",
    "\n\n",
    "\n\n## Heading\n\n",
    "\n\n---\n\n",
    "\n- item <!everyone>",
    "\n\n```py\n" + "ping('<!here>')\n" * 200 + "```\n\n",
    "\n\n| k | v |\n|---|---|\n" + "| <@U1> | 中 |\n" * 200 + "\n",
]
ANSWERS = st.lists(st.tuples(st.sampled_from(PIECES), st.integers(1, 900)), min_size=1, max_size=8)


def without_mends(text):
    for mend in ("```py", "```", "| k | v |\n|---|---|", JOINER):
        text = text.replace(mend, "")
    return "".join(text.split())


@settings(
    derandomize=True,
    deadline=None,
    max_examples=10,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(ANSWERS)
@example([(piece, 700) for piece in PIECES])
def test_any_answer_is_accepted_whole_and_notifies_nobody(desk, transport, runs):
    desk.new_thread()
    answer = "Hi. " + "".join(piece * min(n, 12_000 // len(piece)) for piece, n in runs)[:99_996]
    delivery = desk.delivery(transport)
    desk.show(delivery, Reply("Hi. "))
    delivery.finish(Reply(answer))
    assert without_mends("\n".join(desk.bodies())) == without_mends(answer)
    assert not [call.error for call in desk.slack.calls if call.error]
