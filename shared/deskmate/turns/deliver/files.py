"""Uploading a reply's files, each at most once however often the reply is resumed."""

import hashlib
from dataclasses import replace

from deskmate.aws.telemetry import logger
from deskmate.core.reply.artifacts import Artifact
from deskmate.core.reply.reply import Reply
from deskmate.slack import uploads
from deskmate.slack.api import SlackApi, SlackError
from deskmate.turns.deliver.progress import Journal, Upload

_ATTEMPTS = 3
_LONGEST_PAUSE = 3


class Files:
    def __init__(self, slack: SlackApi, journal: Journal) -> None:
        self._slack = slack
        self._journal = journal
        self._permalinks: dict[Artifact, str | None] = {}

    def attach(self, reply: Reply) -> tuple[Reply, dict[str, str]]:
        """The reply with a note for each failed upload, and each file's name by its permalink."""
        notes, names = list(reply.notes), {}
        for artifact in reply.files:
            if artifact not in self._permalinks:
                self._permalinks[artifact] = self._upload_with_retries(artifact)
            if permalink := self._permalinks[artifact]:
                names[permalink] = artifact.name
            else:
                notes.append(f"The file {artifact.name} could not be attached.")
        return replace(reply, notes=tuple(notes)), names

    def _upload_with_retries(self, artifact: Artifact) -> str | None:
        for attempt in range(1, _ATTEMPTS + 1):
            try:
                return self._upload(artifact)
            except SlackError as error:
                logger.warning("upload_failed", extra={"method": error.method, "code": error.code})
                if not error.passing or error.retry_after > _LONGEST_PAUSE or attempt == _ATTEMPTS:
                    break
                self._slack.sleep(error.retry_after or 0.5)
        return None

    def _upload(self, artifact: Artifact) -> str | None:
        digest = hashlib.sha256(ascii(artifact.name).encode() + artifact.content).hexdigest()[:16]
        for upload in self._journal.progress.uploads:
            if upload.digest == digest and (
                permalink := upload.permalink or uploads.find_permalink(self._slack, upload.file_id)
            ):
                return permalink
        self._journal.save()
        file_id = uploads.send_bytes(self._slack, artifact)
        self._note(Upload(digest, file_id))
        self._journal.save()
        permalink = uploads.complete(self._slack, file_id, artifact.name)
        self._note(Upload(digest, file_id, permalink))
        return permalink

    def _note(self, upload: Upload) -> None:
        others = (
            other for other in self._journal.progress.uploads if other.digest != upload.digest
        )
        self._journal.note(uploads=(*others, upload))
