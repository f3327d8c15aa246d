"""Slack's open points, each settled the other way from the local Slack's default."""

OTHER_WAY = {
    "custom_status": False,
    "sessions_refusal": "feature_disabled",
    "groups_refusal": "permission_denied",
    "stream_seconds": 60,
    "stream_bytes": 6_000,
    "stop_has_own_error": False,
    "tables_in_streams": False,
    "tables_count_toward_size": True,
    "update_text_chars": 3_000,
    "update_keeps_identity": False,
    "update_echoes_identity": False,
    "update_after_stream": False,
    "upload_keeps_identity": True,
    "metadata_survives": False,
    "client_msg_id_dedupes": True,
    "deleted_root_lands_top_level": True,
    "labels_ping": False,
    "readback_has_identity": False,
    "replies_newest_first": True,
    "replies_repeat_root": False,
    "oldest_alone_pages_forward": False,
    "longest_page": 200,
    "burst_allowance": False,
    "history_capped": True,
    "app_mention_first": True,
    "group_mentions_labelled": True,
    "dm_roots_have_thread_ts": True,
    "strangers_flagged": False,
    "envelope_names_other_team": True,
    "grid": True,
    "conversion_seconds": 1,
}
TOGETHER = OTHER_WAY.keys() - {"history_capped", "dm_roots_have_thread_ts"}
"""Of the rest, one leaves no history to check and the other turns every DM into Agent View."""


def flip(slack, names):
    for name in names:
        setattr(slack.switches, name, OTHER_WAY[name])


def draft_then_note(slack, thread, opening):
    """Where an edit would lose the Agent's name, a draft is posted again and may come second."""
    if slack.switches.update_keeps_identity:
        return thread.bodies()
    return sorted(thread.bodies(), key=lambda body: body.startswith(opening))
