"""Knowledge over a real table and Slack's API, with the test in the place of the model."""

from contextlib import contextmanager, suppress

from deskmate.core.access import Person
from deskmate.core.agents import Agent
from deskmate.core.messages import Place
from deskmate.core.settings import Scopes
from deskmate.core.workspace import Workspace
from deskmate.manage import install
from deskmate.slack import channels
from deskmate.slack.api import SlackApi, SlackError
from deskmate.store import agents, table, workspace
from deskmate.store.table import Found
from deskmate.tools.draft import Draft
from deskmate.tools.knowledge import Knowledge
from deskmate.tools.situation import Situation
from deskmate.tools.tool import Result
from tests.manage.office import ORIGIN, office

SKILL = """\
---
name: refund-steps
description: How to refund an order.
---

Check the order's age first.
"""


@contextmanager
def open_desk(aws):
    aws.reset()
    table.connect("deskmate", aws.clients.client("dynamodb"))
    table.Item.create_table()
    with office() as slack:
        yield Desk(aws, slack)


class Turn:
    def __init__(self, offer, draft):
        self.system, self.memory_selected = offer.system, offer.memory_selected
        self.tools = {tool.name: tool for tool in offer.tools}
        self._draft = draft

    @property
    def reply(self):
        return self._draft.reply

    def use(self, tool, **arguments):
        work = self.tools[tool].prepare(arguments)
        return work if isinstance(work, Result) else work.run()


class Desk:
    def __init__(self, aws, slack):
        self.aws, self.slack = aws, slack
        self.now = 1_800_000_000.0
        self.scopes = Scopes()
        self.knowledge = Knowledge()
        self.api = SlackApi(lambda: slack.bot_token, slack.api_url, lambda _: None)
        install.connect_slack(self.api, ORIGIN)
        self._install = workspace.load().install
        self._agents = {h: agents.save(Agent(h, h, h.title())) for h in ("support", "finance")}
        slack.add_channel("acme", ["ines"], shared=True)

    def place(self, where):
        """A channel's name, `@person` for a DM, or several of those for a group DM."""
        people = where.split()
        if not where.startswith("@"):
            return Place(self.slack.channel(where).id, "channel")
        return Place(self.slack.group_dm(*people).id, "group" if people[1:] else "direct")

    def channel(self, channel_id):
        with suppress(SlackError):
            return channels.find(self.api, channel_id)
        return None

    def turn(self, where, asked="", agent="support", person="U0INES"):
        place, draft = self.place(where), Draft(lambda _: None)
        stored = Workspace(self._install, scopes=self.scopes)
        situation = Situation(
            agent=self._agents[agent],
            requester=person,
            person=Person(person),
            place=place,
            root="1.0",
            anchored=True,
            attended=True,
            workspace=stored,
            settings=stored.settings(place, person),
            draft=draft,
            slack=self.api,
            channel=self.channel,
            clock=lambda: self.now,
        )
        return Turn(self.knowledge.offer(situation, asked, Found()), draft)

    def remember(self, where, text, **options):
        """Returns the memory's id."""
        self.now += 1
        result = self.turn(where, **options).use("remember", text=text)
        assert not result.is_error, result.text
        return result.text.split()[2].rstrip(",")

    def forget_calls(self):
        self.aws.calls.clear()
        self.slack.calls.clear()
