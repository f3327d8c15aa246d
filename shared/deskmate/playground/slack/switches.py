"""Behaviour that Slack's documentation leaves open. The product must work either way."""

from dataclasses import dataclass


@dataclass(slots=True)
class Switches:
    custom_status: bool = True
    """Off: `assistant.threads.setStatus` has been withdrawn."""
    sessions_refusal: str | None = None
    """The error of every `agents.sessions.*` call, such as `feature_disabled`."""
    groups_refusal: str | None = None
    """The error of every change to a user group, such as `paid_teams_only`."""

    stream_seconds: float = 300
    stream_bytes: int = 10_500
    stop_has_own_error: bool = True
    """Off: a stream halted by the Stop button answers like an expired one."""
    tables_in_streams: bool = True
    tables_count_toward_size: bool = False

    update_text_chars: int = 4_000
    update_keeps_identity: bool = True
    update_echoes_identity: bool = True
    """Off: `chat.update` answers without `username`, as the sample in Slack's reference does."""
    update_after_stream: bool = True
    """Off: updating a message that was streamed gives `block_mismatch`."""
    upload_keeps_identity: bool = False
    metadata_survives: bool = True
    client_msg_id_dedupes: bool = False
    deleted_root_lands_top_level: bool = False
    labels_ping: bool = True
    """Whether a mention in a task row or a table cell is live."""

    readback_has_identity: bool = True
    """Off: the app's posts are read back without `user`, `username` and `icons`."""
    replies_newest_first: bool = False
    replies_repeat_root: bool = True
    oldest_alone_pages_forward: bool = True
    longest_page: int = 1_000
    """Lower it to get pages shorter than the `limit` that was asked for."""

    rate_limits: bool = False
    burst_allowance: bool = True
    """Off: a minute's calls must be spread evenly over it."""
    history_capped: bool = False
    """The limit on apps sold outside the Marketplace: one read a minute, of 15 messages."""

    app_mention_first: bool = False
    group_mentions_labelled: bool = False
    dm_roots_have_thread_ts: bool = False
    strangers_flagged: bool = True
    envelope_names_other_team: bool = False
    grid: bool = False
    """Members' `team_id` is the organisation; the workspace is in `enterprise_user.teams`."""
    conversion_seconds: float = 0
    """How long after an upload its `converted_pdf` appears."""
