"""The problems and warnings that planning turns up, and its checks of channels and people."""

from deskmate.core.agents import SYSTEM_AGENT
from deskmate.manage.config import Config
from deskmate.manage.directory import Directory
from deskmate.manage.errors import did_you_mean
from deskmate.manage.yaml_file import Problem, Where


class Findings:
    def __init__(self, config: Config, directory: Directory) -> None:
        self.config = config
        self._directory = directory
        self.problems: list[Problem] = []
        self.warnings: list[str] = []
        self.channel_names: dict[str, str] = {}

    def refuse(self, where: Where, cause: str) -> None:
        self.problems.append(self.config.document.problem(where, cause))

    def warn(self, warning: str) -> None:
        self.warnings.append(warning)

    def check_member(self, person: str, where: Where) -> None:
        if cause := self._directory.why_not_member(person):
            self.refuse(where, cause)

    def channel_id(self, written: str, where: Where) -> str | None:
        channel_id = self._id_of_name(written, where) if written.startswith("#") else written
        if channel_id and (channel := self._directory.channel(channel_id)):
            self.channel_names[channel_id] = channel.name
        elif channel_id:
            self.warn(
                f"The app cannot see {channel_id}. If it is a private channel, run "
                f"/invite @{SYSTEM_AGENT.name} there; if not, check the id."
            )
        return channel_id

    def _id_of_name(self, name: str, where: Where) -> str | None:
        known = self._directory.channels_by_name
        if known is None:
            self.refuse(where, f"This Slack does not list channels. Give {name} by its id.")
        elif channel := known.get(name[1:]):
            return channel.id
        else:
            self.refuse(
                where,
                f"No channel {name} is visible.{did_you_mean(name, (f'#{n}' for n in known))} "
                "For a private channel, invite the app first or give its id.",
            )
        return None
