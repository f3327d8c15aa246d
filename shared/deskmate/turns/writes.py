"""The journal of a turn's writes: the intent before each, and the result after.

A write is never run twice. If the same call comes again it gets its first result, and if a crash
left that result unknown, that is what is reported.
"""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, replace

from deskmate.core.buttons import Button
from deskmate.core.json_types import Json
from deskmate.store.lease import Lease
from deskmate.tools.draft import Draft
from deskmate.tools.tool import Result

_KEPT_CHARACTERS = 4_000
_UNKNOWN = Result(
    "A call to this tool was interrupted, and whether it took effect is unknown. It will "
    "not be run again in this turn. Tell the person, so that they can check.",
    is_error=True,
    unknown=True,
)


@dataclass(frozen=True)
class Write:
    tool: str
    fingerprint: str
    result: str | None = None
    failed: bool = False
    notes: tuple[str, ...] = ()
    """With `buttons`, what it put under the reply, which a second attempt must show too."""
    buttons: tuple[Button, ...] = ()

    def report(self) -> str:
        if self.result is None:
            return f"{self.tool} was started, and its outcome is unknown. It was not repeated."
        return f"{self.tool} ran and {'failed' if self.failed else 'succeeded'}."


class Writes:
    def __init__(self, lease: Lease) -> None:
        self._lease = lease
        self.made = lease.recorded("effects", list[Write]) or []

    def reports(self) -> tuple[str, ...]:
        return tuple(write.report() for write in self.made)

    def doubts(self) -> tuple[str, ...]:
        """Said under the reply, whatever the model claims: the writes that did not surely work."""
        mended = {write.tool for write in self.made if write.result and not write.failed}
        unsure = (w for w in self.made if w.result is None or (w.failed and w.tool not in mended))
        return tuple(dict.fromkeys(write.report() for write in unsure))

    def restore(self, draft: Draft) -> None:
        for write in self.made:
            reply = draft.reply
            draft.set(notes=reply.notes + write.notes, buttons=reply.buttons + write.buttons)

    def earlier(self, tool: str, arguments: Json, *, even_failed: bool = False) -> Result | None:
        """The result that stands for this call, if it may not run again."""
        for write in self.made:
            # Any call to that tool, since a model seldom words its second try the same.
            if write.tool == tool and write.result is None:
                return _UNKNOWN
            if write.fingerprint == _fingerprint(tool, arguments) and (
                even_failed or not write.failed
            ):
                text = f"This exact call has already run. Its result was: {write.result}"
                return Result(text, is_error=write.failed)
        return None

    def make(self, tool: str, arguments: Json, run: Callable[[], Result], draft: Draft) -> Result:
        intent, before = Write(tool, _fingerprint(tool, arguments)), draft.reply
        self._record([*self.made, intent])
        if (result := run()).unknown:
            return _UNKNOWN
        done = replace(
            intent,
            result=result.text[:_KEPT_CHARACTERS],
            failed=result.is_error,
            notes=draft.reply.notes[len(before.notes) :],
            buttons=draft.reply.buttons[len(before.buttons) :],
        )
        self._record([*self.made[:-1], done])
        return result

    def _record(self, made: list[Write]) -> None:
        self._lease.record(effects=made)
        self.made = made


def _fingerprint(tool: str, arguments: Json) -> str:
    return hashlib.sha256(json.dumps([tool, arguments], sort_keys=True).encode()).hexdigest()[:32]
