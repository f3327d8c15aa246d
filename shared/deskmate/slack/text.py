"""The words and the mentions in a Slack message, wherever in it they sit."""

import html
import re
from collections.abc import Iterator
from typing import Any

from deskmate.core.json_types import Json
from deskmate.core.messages import Mentions
from deskmate.core.reply.markup import rewrite_prose

OWN_BLOCK = "deskmate:"
"""Opens the id of a reply's footer, which is no part of what the Agent said."""

_CODE_BLOCK = re.compile(r"```.*?```", re.DOTALL)
_MENTION = re.compile(r"<(@|!subteam\^)(\w+)(?:\|[^<>]*)?>")
_LINE_ENDING = {"rich_text_section", "rich_text_quote", "rich_text_preformatted"}


def mentions(text: str, blocks: list[Json]) -> Mentions:
    """Who is named outside code. Rich text is trusted over `text`, which keeps tokens in code."""
    rich = [block for block in blocks if block.get("type") == "rich_text"]
    pieces = list(_rich_pieces(rich)) if rich else _text_pieces(text)
    kind, first = pieces[0] if pieces else ("text", "")
    return Mentions(
        people=tuple(dict.fromkeys(value for kind, value in pieces if kind == "user")),
        groups=tuple(dict.fromkeys(value for kind, value in pieces if kind == "usergroup")),
        opening=first if kind == "user" else None,
    )


def _rich_pieces(elements: list[Json]) -> Iterator[tuple[str, str]]:
    for element in elements:
        kind, style = element.get("type"), element.get("style")
        if kind == "rich_text_preformatted" or (isinstance(style, dict) and style.get("code")):
            yield "text", ""
        elif kind in ("user", "usergroup"):
            yield kind, element[f"{kind}_id"]
        elif "elements" in element:
            yield from _rich_pieces(element["elements"])
        elif kind != "text" or element.get("text", "").strip():
            yield "text", ""


def _text_pieces(text: str) -> list[tuple[str, str]]:
    opens_with_mention = _MENTION.match(text.lstrip())
    pieces = [] if opens_with_mention else [("text", "")]

    def collect(prose: str) -> str:
        found = _MENTION.findall(prose)
        pieces.extend(("user" if sigil == "@" else "usergroup", name) for sigil, name in found)
        return prose

    # Unlike Markdown's, Slack's code blocks can open and close anywhere in a line.
    rewrite_prose(_CODE_BLOCK.sub(" ", text), collect)
    return pieces


def forwarded(attachments: list[Json]) -> list[Json]:
    return [each for each in attachments if each.get("is_share") or each.get("is_msg_unfurl")]


def attachment_words(attachment: Json) -> str:
    """In Slack's own markup, as a message's `text` is."""
    parts = [attachment.get(key) for key in ("pretext", "title", "text")]
    fields = attachment.get("fields", [])
    parts += [f"{field.get('title', '')}: {field.get('value', '')}" for field in fields]
    parts.append(block_words(attachment.get("blocks", [])))
    words = "\n".join(filter(None, parts)) or attachment.get("fallback", "")
    author = attachment.get("author_name")
    return f"{author}: {words}" if author and words else str(words)


def block_words(blocks: list[Json]) -> str:
    """In Slack's own markup. Our footer and buttons are not part of what was said."""
    said = (
        block
        for block in blocks
        if not block.get("type", "").endswith("actions")
        and not block.get("block_id", "").startswith(OWN_BLOCK)
    )
    return "\n".join(filter(None, (_words(block).strip() for block in said)))


def _words(node: Any) -> str:
    match node:
        case list():
            return "".join(map(_words, node))
        case {"type": "mrkdwn", "text": str(text)}:
            return text + "\n"
        case {"type": "user", "user_id": person}:
            return f"<@{person}>"
        case {"type": "usergroup", "usergroup_id": group}:
            return f"<!subteam^{group}>"
        case {"type": "link", "url": url}:
            return f"<{url}|{node['text']}>" if node.get("text") else f"<{url}>"
        case {"type": "emoji", "name": name}:
            return f":{name}:"
        case {"rows": list(rows)}:
            return "".join(" | ".join(_words(c).strip() for c in row) + "\n" for row in rows)
        case {"text": str(text)}:
            return html.escape(text, quote=False)
        case dict():
            inner = _words([node.get(key) for key in ("text", "fields", "elements")])
            return inner + "\n" if node.get("type") in _LINE_ENDING else inner
    return ""
