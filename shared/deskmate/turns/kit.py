"""What an Agent is given to work with on one turn. Decided before the model is first called."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from deskmate.core import prompt
from deskmate.core.json_types import Json
from deskmate.core.reply.relay import Relay, eligible
from deskmate.tools import assignments, message, presentation, questions, schedules
from deskmate.tools.connections import Connections
from deskmate.tools.draft import Draft
from deskmate.tools.knowledge import Knowledge
from deskmate.tools.situation import Situation
from deskmate.tools.tool import Tool
from deskmate.turns.room import room_of
from deskmate.turns.turn import Turn

_WEB_SEARCH = {
    "type": "web_search_20260318",
    "name": "web_search",
    "max_uses": 5,
    # Otherwise it searches through code execution, which some models refuse.
    "allowed_callers": ["direct"],
}
_CITE = "When your answer rests on a web search, link to the pages that it came from."
_NO_ACCOUNTS = (
    "Your connections and repositories are switched off here, because people outside this "
    "workspace may be able to read this channel."
)


@dataclass(frozen=True)
class Kit:
    system: str
    tools: list[Tool]
    server_tools: list[Json]
    """Those that the model's provider runs."""
    relay: Relay


class Outfitter:
    """Kept for the life of the process, for its caches."""

    def __init__(self, connections: Connections) -> None:
        self._connections = connections
        self._knowledge = Knowledge()

    def kit(self, turn: Turn, draft: Draft) -> Kit:
        agent, situation = turn.agent, _situation(turn, draft)
        with ThreadPoolExecutor(1) as pool:
            accounts = pool.submit(self._accounts, turn)
            asked = "\n".join(each.text for each in turn.messages)
            offer = self._knowledge.offer(situation, asked, turn.found)
        streams = eligible(
            switched_on=turn.services.switches.progressive_streaming,
            memory_selected=offer.memory_selected,
            has_connections=bool(agent.connections),
            has_repositories=bool(agent.repositories),
            turn_id=turn.claim.id,
        )
        relay, allowed = Relay(streams), accounts.result()
        tools = [
            *presentation.tools(draft, relay, streams=streams, may_decline=turn.may_decline),
            message.tool(room_of(turn), draft),
            questions.tool(situation),
            schedules.tool(situation),
            assignments.tool(situation),
            *offer.tools,
            *(self._management(turn, situation) if agent.is_system else ()),
            *(allowed or ()),
        ]
        system = (
            prompt.system(agent),
            offer.system,
            _NO_ACCOUNTS if allowed is None else "",
            _CITE if agent.web_search else "",
        )
        return Kit(
            "\n\n".join(filter(None, system)), tools, [_WEB_SEARCH] * agent.web_search, relay
        )

    def _management(self, turn: Turn, situation: Situation) -> list[Tool]:
        # It brings in the whole of `manage`, which no other Agent's cold start should wait for.
        from deskmate.tools import management

        public_url = turn.services.switches.public_url
        return management.tools(situation, self._connections.outside, public_url)

    def _accounts(self, turn: Turn) -> list[Tool] | None:
        """None where the Agent has some and may not use them."""
        tools = self._connections.tools(turn.agent)
        return tools if not tools or turn.may_use_accounts() else None


def _situation(turn: Turn, draft: Draft) -> Situation:
    ticket = turn.ticket
    return Situation(
        agent=turn.agent,
        requester=ticket.sender,
        person=turn.clearance.person,
        place=ticket.place,
        root=ticket.root,
        anchored=ticket.anchored,
        attended=ticket.is_awaited,
        workspace=turn.clearance.workspace,
        settings=turn.settings,
        draft=draft,
        slack=turn.services.slack,
        channel=turn.channel,
        clock=turn.services.clock,
    )
