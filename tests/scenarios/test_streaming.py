"""Streamed answers: shown early, finished in the same message, and never passed off as whole."""

import json

import pytest

from deskmate.playground.model.script import Pause, Turn, Use
from tests.scenarios.switches import draft_then_note

OPENING = "Refunds are allowed for **30 days**."
ANSWER = f"{OPENING}\n\nAfter that, offer [credit](https://example.com/credit) instead."
READ = Use("message", {"action": "read"})


def declare(text=None):
    return Use("stream_answer", {} if text is None else {"text": text})


@pytest.mark.parametrize(
    ("transport", "opened_by"), [("update", "chat.postMessage"), ("native", "chat.startStream")]
)
@pytest.mark.assumes("update_keeps_identity")
def test_complete_markdown_shows_while_the_model_writes(workspace, model, transport, opened_by):
    workspace.apply(f"settings: {{stream_transport: {transport}}}")
    gate = workspace.gate()
    cut = ANSWER.index("](")
    model.script(declare(), [ANSWER[:cut], gate.pause, ANSWER[cut:]])
    thread = workspace.send("ines", "#billing", "@support what is the policy?")

    workspace.until(lambda: any(OPENING in body for body in thread.bodies()))
    [draft] = thread.replies()
    assert ANSWER.startswith(draft.body)
    assert "[" not in draft.body
    gate.open()
    workspace.settle()

    assert thread.replies() == [draft]
    assert (draft.author, draft.body, draft.streaming) == ("Support", ANSWER, False)
    assert draft.footer.startswith("Support | claude-sonnet-5-6 | ")
    assert workspace.slack_methods().count(opened_by) == 1
    assert thread.status is None
    assert thread.session != "processing"


def test_declaring_costs_no_second_call_and_the_answer_is_remembered(workspace, model):
    model.script(declare(f"{ANSWER} <!channel>"))
    thread = workspace.say("ines", "#billing", "@support what is the policy?")

    [request], [reply] = model.requests, thread.replies()
    eager = [tool["name"] for tool in request.body["tools"] if tool.get("eager_input_streaming")]
    assert eager == ["stream_answer"]
    assert reply.body.startswith(ANSWER)
    assert not reply.notified

    workspace.say("ines", thread, "thanks")
    assert json.dumps(model.requests[-1].messages).count(OPENING) == 1


def test_a_denied_declaration_is_replaced_by_the_whole_answer(workspace, model):
    denials = {
        "another call": [declare(ANSWER), READ],
        "broken argument": Use("stream_answer", '{"text": "Refunds are allowed. \\x'),
        "a call after an empty declaration": [declare(), READ],
    }
    for name, denial in denials.items():
        model.script(denial, f"Whole, after {name}.")
        thread = workspace.say("ines", "#billing", "@support what is the policy?")
        assert thread.bodies() == [f"Whole, after {name}."]
        assert model.requests[-1].results[0].is_error


def test_a_late_declaration_arrives_whole(workspace, model):
    model.script(["Let me see.", declare(ANSWER)])
    thread = workspace.say("ines", "#billing", "@support what is the policy?")
    assert thread.bodies() == [ANSWER]
    assert "chat.update" not in workspace.slack_methods()


def test_after_a_reset_mid_stream_the_answer_arrives_whole_and_is_forgotten(workspace, model):
    gate = workspace.gate()
    model.script(declare(), [f"{OPENING}\n\n", gate.pause, "Then offer credit."])
    thread = workspace.send("ines", "#billing", "@support what is the policy?")
    workspace.until(thread.replies)
    workspace.send("ines", thread, "@Deskmate reset")
    workspace.until(lambda: len(thread.replies()) == 2)
    gate.open()
    workspace.settle()
    answer, note = draft_then_note(workspace.slack, thread, "Reset.")
    assert (answer, note.startswith("Reset.")) == (f"{OPENING}\n\nThen offer credit.", True)

    workspace.say("ines", thread, "hello again")
    assert "what is the policy?" not in model.requests[-1].text
    assert OPENING not in model.requests[-1].text


def test_with_the_switch_off_nothing_is_offered_or_streamed(workspace, model):
    workspace.set_variables(SLACK_TAG_PROGRESSIVE_STREAMING="off")
    model.script(declare(ANSWER))
    thread = workspace.say("ines", "#billing", "@support what is the policy?")
    assert "stream_answer" not in model.requests[0].tools
    assert thread.bodies() == [ANSWER]
    assert "chat.update" not in workspace.slack_methods()


@pytest.mark.assumes("update_keeps_identity")
def test_a_stream_that_breaks_never_passes_as_finished(workspace, model):
    for broken in (
        Turn(declare(ANSWER), stop_reason="max_tokens"),
        Turn(declare(ANSWER), ending="cut"),
        Turn(declare(ANSWER), ending="overloaded"),
    ):
        model.script(broken)
        [reply] = workspace.say("ines", "#billing", "@support what is the policy?").replies()
        assert reply.body.count(OPENING) == 1
        assert "I could not finish" in reply.body
        assert (reply.author, reply.buttons) == ("Support", ["Retry"])


# If an edit drops the name and Slack never echoes names, nothing can tell that it has gone.
@pytest.mark.assumes("readback_has_identity")
def test_a_long_answer_continues_under_the_same_name_with_one_footer(workspace, model):
    paragraphs = [f"Point {number}: " + "detail " * 60 + "end." for number in range(40)]
    model.chunk = 500
    model.script(declare("\n\n".join(paragraphs)))
    thread = workspace.say("ines", "#billing", "@support tell me everything")

    first, *_, last = replies = thread.replies()
    assert "\n\n".join(body.strip() for body in thread.bodies()).split("\n\n") == paragraphs
    assert {(reply.author, reply.icon_url) for reply in replies} == {("Support", first.icon_url)}
    assert first.icon_url.endswith("/avatars/support.png")
    assert [reply for reply in replies if "Configure" in (reply.footer or "")] == [last]

    workspace.say("ines", thread, "thanks")
    assert json.dumps(model.requests[-1].messages).count("Point 39:") == 1


def test_the_public_url_variable_decides_the_configure_link(workspace):
    workspace.set_variables(SLACK_TAG_PUBLIC_URL="https://agents.example.com/")
    [reply] = workspace.say("ines", "#billing", "@support hello").replies()
    assert reply.footer.endswith("<https://agents.example.com/admin/agents/support|Configure>")

    workspace.set_variables(SLACK_TAG_PUBLIC_URL="ftp://agents.example.com")
    [reply] = workspace.say("ines", "#billing", "@support hello").replies()
    assert reply.footer == "Support | claude-sonnet-5-6 | Configure"


@pytest.mark.assumes("update_keeps_identity")
def test_a_draft_is_finished_in_place_though_slack_echoes_no_name(workspace, slack, model):
    def shown():
        workspace.until(lambda: any(m.replies for m in slack.messages("#billing")))

    slack.switches.update_echoes_identity = False
    model.script(Use("stream_answer", {}), ["Thirty days.\n\n", Pause(shown), "Then credit."])
    thread = workspace.say("ines", "#billing", "@support what is the policy?")
    assert (thread.authors(), thread.bodies()) == (["Support"], ["Thirty days.\n\nThen credit."])
    assert "chat.delete" not in workspace.slack_methods()
