"""The settings that decide who answers, where the reply goes and what is read."""

import pytest

from deskmate.playground.model.script import Use

LONG = "\n\n".join(["word " * 400] * 8)


def top_level(slack, channel="#billing"):
    return [message for message in slack.messages(channel) if message.from_app]


def backdrop(workspace, where, *texts):
    """Earlier messages, of which the app hears nothing."""
    with workspace.slack.holding_events():
        return [workspace.send("tomas", where, text) for text in texts][-1]


def test_reply_to_off_answers_at_the_top_level_but_in_a_thread_stays_there(workspace, slack):
    workspace.apply('channels: {"#billing": {reply_to: off}}')
    thread = workspace.say("ines", "#billing", "@support hello")
    assert (len(top_level(slack)), thread.replies(), thread.status) == (1, [], None)
    workspace.say("ines", thread, "and in here?")
    assert thread.authors() == ["Support"]
    assert workspace.say("ines", "#ops", "@support hello").authors() == ["Support"]


def test_reply_to_first_threads_only_a_turns_first_message_and_all_every_one(
    workspace, slack, model
):
    workspace.apply('channels: {"#billing": {reply_to: first}}')
    model.chunk = 4_000
    model.respond = lambda _: LONG
    first = workspace.say("ines", "#billing", "@support hello")
    every = workspace.say("ines", "#ops", "@support hello")
    assert (len(first.replies()), top_level(slack, "#ops")) == (1, [])
    assert len(every.replies()) == 1 + len(top_level(slack)) > 1


def test_reply_to_batched_threads_only_an_answer_to_several_messages(workspace, slack):
    workspace.apply("chat_types: {channel: {reply_to: batched}}")
    assert not workspace.say("ines", "#billing", "@support one").replies()
    workspace.stack.pump.pause()
    threads = [workspace.say("ines", "#billing", f"@support {text}") for text in ("two", "three")]
    workspace.stack.pump.resume()
    workspace.settle()
    assert [(t.authors(), t.status) for t in threads] == [([], None), (["Support"], None)]
    assert len(top_level(slack)) == 1


def test_an_agent_view_root_is_answered_in_its_thread_whatever_is_set(workspace):
    workspace.apply("settings: {reply_to: off}")
    assert workspace.dm("ines", "hello", app_context={"entities": []}).authors() == ["Deskmate"]


def test_implicit_mentions_follow_their_three_settings(workspace, slack):
    def answered(settings):
        """Whether a plain follow-up is answered in a person's thread, and in the Agent's."""
        workspace.apply(f"settings: {settings}")
        theirs = workspace.say("ines", "#billing", "@support hello")
        its_own = workspace.thread(top_level(slack)[-1])
        return [bool(workspace.say("tomas", t, "more?").replies()) for t in (theirs, its_own)]

    assert answered("{reply_to: off, thread_participation: false}") == [False, True]
    assert answered("{reply_to_bot: false}") == [False, False]
    assert answered("{require_mention_in_bot_threads: false}") == [False, True]
    required = "{require_mention_in_bot_threads: true, thread_participation: true}"
    assert answered(required) == [True, False]


def test_a_default_agent_answers_a_channel_that_needs_no_mention_and_a_persons_dms(
    workspace, slack
):
    workspace.apply(f"""
        channels:
          "#ops": {{require_mention: false, default_agent: oncall}}
          "#billing": {{default_agent: support}}
        people:
          "<@{slack.person("ines").id}>": {{default_agent: finance}}
    """)
    assert workspace.say("ines", "#ops", "the disk is full").authors() == ["On-call"]
    assert workspace.say("ines", "#ops", "@support hello").authors() == ["Support"]
    assert not workspace.say("gus", "#ops", "hello").replies()
    assert not workspace.say("ines", "#billing", "hello").replies()
    assert workspace.dm("ines", "hello").authors() == ["Finance"]
    assert workspace.dm("tomas", "hello").authors() == ["Deskmate"]


@pytest.mark.assumes("dm_roots_have_thread_ts", "history_capped")
def test_each_history_limit_keeps_the_newest_messages_and_zero_turns_it_off(
    workspace, slack, model
):
    def read(where):
        backdrop(workspace, where, "almond", "brittle", "caramel")
        workspace.say("tomas", where, "@Deskmate hello")
        return [w for w in ("almond", "brittle", "caramel") if w in model.requests[-1].latest]

    workspace.apply("""
        settings: {history_limit: 2, dm_history_limit: 1}
        channels:
          "#ops": {history_limit: 0}
          "#random": {history_limit: 50, thread_seed_limit: 2}
    """)
    assert read("#billing") == ["brittle", "caramel"]
    assert read(slack.dm("tomas")) == ["caramel"]
    assert read("#ops") == []
    assert read(backdrop(workspace, "#ops", "a root")) == []
    assert read(backdrop(workspace, "#random", "the root")) == ["caramel"]
    assert "the root" in model.requests[-1].latest


@pytest.mark.assumes("history_capped")
def test_history_scope_channel_reads_the_timeline_beside_the_thread(workspace, model):
    workspace.apply('channels: {"#ops": {history_scope: channel}}')
    for channel, reads_timeline in (("#billing", False), ("#ops", True)):
        thread = backdrop(workspace, channel, "marzipan", "a root")
        backdrop(workspace, thread, "nougat")
        workspace.say("ines", thread, "@Deskmate hello")
        assert "nougat" in model.requests[-1].latest
        assert ("marzipan" in model.requests[-1].latest) is reads_timeline


def test_inherit_parent_copies_only_the_same_agents_channel_context(workspace, model):
    def knows(handle):
        thread = backdrop(workspace, "#billing", "a root")
        workspace.say("ines", thread, f"@Deskmate ask {handle} what was the word?")
        return "marzipan" in model.requests[-1].text

    workspace.apply("settings: {reply_to: off}")
    workspace.say("ines", "#billing", "@support the word is marzipan")
    assert not knows("support")
    workspace.apply("settings: {inherit_parent: true}")
    assert (knows("support"), knows("finance")) == (True, False)


@pytest.mark.assumes("dm_roots_have_thread_ts")
def test_plain_dms_share_a_context_only_under_dm_scope_main(workspace, model):
    for scope, shared in (("per_person", False), ("main", True)):
        workspace.apply(f"settings: {{dm_scope: {scope}}}")
        workspace.dm("ines", "the word is marzipan")
        assert workspace.dm("tomas", "what was the word?").replies()
        assert ("marzipan" in model.requests[-1].text) is shared

    workspace.dm("odile", "what was the word?", app_context={"entities": []})
    assert "marzipan" not in model.requests[-1].text


@pytest.mark.assumes("history_capped")
def test_other_apps_posts_are_read_only_where_that_is_set(workspace, slack, model):
    workspace.apply('channels: {"#ops": {read_app_posts: true}}')
    for channel, is_read in (("#billing", False), ("#ops", True)):
        slack.app_says(channel, "disk 97% on db-3")
        workspace.say("ines", channel, "@support anything wrong?")
        assert ("db-3" in model.requests[-1].text) is is_read
    assert len(model.requests) == 2


def test_a_change_takes_effect_within_a_minute(workspace, model):
    thread = workspace.say("ines", "#ops", "@oncall hello")
    workspace.apply("settings: {reactions_wake: no, require_mention: no, default_agent: oncall}")
    workspace.react("ines", thread.replies()[0], "tada")
    assert len(model.requests) == 1
    assert workspace.say("ines", "#ops", "the disk is full").authors() == ["On-call"]


def test_a_reply_tag_picks_a_thread_in_this_channel_and_never_shows(workspace, slack, model):
    workspace.apply("settings: {reply_to: off}")
    earlier, foreign = (backdrop(workspace, name, "earlier") for name in ("#billing", "#ops"))
    model.chunk = 3
    model.script(
        "[[reply_to_current]] Whole.",
        Use("stream_answer", {"text": f"[[reply_to:{earlier.ts}]] Streamed.\n\nOn and on."}),
        f"[[reply_to:{foreign.ts}]] Not there.",
    )
    current, *_ = [workspace.say("ines", "#billing", "@support hello") for _ in range(3)]

    assert current.bodies() == ["Whole."]
    assert earlier.bodies() == ["Streamed.\n\nOn and on."]
    assert ([m.body for m in top_level(slack)], foreign.replies()) == (["Not there."], [])
    assert "[[" not in "".join(earlier.replies()[0].versions)
