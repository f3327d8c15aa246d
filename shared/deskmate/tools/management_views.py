"""What the system Agent may say about the team, given who can read its reply."""

from deskmate.core import prompt
from deskmate.core.agents import Agent
from deskmate.core.library import Shelf
from deskmate.core.memory import is_public
from deskmate.core.reply.reply import configure_url
from deskmate.core.text import shortened
from deskmate.manage.operations.manager import Manager
from deskmate.tools.situation import Situation

_MOST_CHANNELS = 20
_OPENING_CHARACTERS = 100


class Views:
    def __init__(self, situation: Situation, manager: Manager, public_url: str | None) -> None:
        self._situation = situation
        self._manager = manager
        self._public_url = public_url
        is_dm = situation.place.chat_type == "direct"
        self._alone = is_dm and situation.settings.dm_scope == "per_person"

    def team(self) -> str:
        lines = [
            f"{_heading(agent)} {shortened(agent.description, _OPENING_CHARACTERS)}".rstrip()
            for agent in self._manager.agents.all()
        ]
        return prompt.tagged("untrusted", "\n".join(lines)) if lines else "There are no Agents yet."

    def agent(self, agent_id: str) -> str:
        agent = self._manager.agents.get(agent_id)
        lines = [_heading(agent), agent.description, f"Model: {agent.model}", self._channels(agent)]
        if not self._manager.may_edit(agent):
            closing = "The requester cannot manage it, or read its instructions."
        elif self._alone:
            lines += self._configuration(agent)
            closing = self.links(agent)
        else:
            closing = f"Its instructions are shown only in a DM with you. {self.links(agent)}"
        return prompt.tagged("untrusted", "\n".join(filter(None, lines))) + f"\n{closing}"

    def links(self, agent: Agent) -> str:
        page = configure_url(agent.id, self._public_url, self._situation.workspace.install.origin)
        page = page or f"/admin/agents/{agent.id}"
        return f"Its page in Admin: {page} Secrets are entered only at {page}/connections"

    def channel(self, channel_id: str) -> str:
        return self._name(channel_id) or f"the private channel {channel_id}"

    def _name(self, channel_id: str) -> str | None:
        channel = self._situation.channel(channel_id)
        if channel and (is_public(channel) or channel_id == self._situation.place.channel):
            return f"#{channel.name}"
        name = self._manager.grants.name_of(channel_id) if self._alone else None
        return name and f"#{name}"

    def _channels(self, agent: Agent) -> str:
        first = list(agent.grants)[:_MOST_CHANNELS]
        names = [name for name in map(self._name, first) if name]
        others = len(agent.grants) - len(names)
        names += [f"{others} not shown here"] * bool(others)
        return f"Channels: {', '.join(names) or 'none'}"

    def _configuration(self, agent: Agent) -> list[str]:
        lists = {
            f"{shelf}s": [each.name for each in self._manager.library.of(agent.id, shelf)]
            for shelf in Shelf
        } | {"connections": list(agent.accounts)}
        return [
            *(
                f"{kind.capitalize()}: {', '.join(names) or 'none'}"
                for kind, names in lists.items()
            ),
            f"Effort: {agent.effort or 'default'}. Web search: {agent.web_search}.",
            f"Instructions:\n{agent.instructions}",
        ]


def _heading(agent: Agent) -> str:
    return f"@{agent.handle} ({agent.name}; {agent.state}; revision {agent.revision})"
