"""`rubric.lock` and the offline cache: the commit and the content that each remote source stands for."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from rubric_engine.loading.remote import Remote
from rubric_engine.support.atomic import write_atomically, write_bytes_atomically
from rubric_engine.support.errors import InputError, RubricError
from rubric_engine.support.paths import display
from rubric_engine.support.stored import read_stored
from rubric_engine.support.text import decode

if TYPE_CHECKING:
    from rubric_engine.loading.git import Fetched

LOCK_NAME = "rubric.lock"
LOCK_VERSION = 1

Mode = Literal["frozen", "add", "update"]


class Pins:
    """Reads remote files. `frozen` reads only what is pinned, `add` pins what is not, and `update` pins afresh."""

    def __init__(self, file: Path, mode: Mode = "frozen") -> None:
        self.file = file
        self.mode = mode
        self.sources: dict[str, dict[str, Any]] = {}
        """The pins that have been used, as the lock holds them."""
        self._stored: dict[str, dict[str, Any]] | None = None
        self._fetched: dict[str, Fetched] = {}
        self._texts: dict[tuple[str, str], str] = {}

    @classmethod
    def beside(cls, source: str, workspace: Path | None, mode: Mode = "frozen") -> Self:
        """The lock is next to a local rubric; for any other it is in the workspace, or the current folder."""
        path = Path(os.path.abspath(source.replace("\0", "")))
        folder = path if os.path.isdir(path) else path.parent if os.path.isfile(path) else workspace or Path.cwd()
        return cls(folder / LOCK_NAME, mode)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self._fetched:
            self._fetched.popitem()[1].close()

    @property
    def stored(self) -> dict[str, dict[str, Any]]:
        """The lock as it is on disk."""
        if self._stored is None:
            try:
                hint = "Restore it from version control, or write it afresh with `rubric lock --update`."
                self._stored = (
                    read_stored(self.file, "lock", LOCK_VERSION, hint)["sources"] if self.file.exists() else {}
                )
            except RubricError as error:
                if self.mode != "update" or "newer" in error.diagnostics[0].message:
                    raise
                self._stored = {}
        return self._stored

    def read(self, remote: Remote, path: str) -> str:
        if (remote.name, path) not in self._texts:
            self._texts[remote.name, path] = decode(self._content(remote, path)).text
        return self._texts[remote.name, path]

    def save(self) -> None:
        """Write the lock. Another rubric in the folder may rely on a pin, so only `update` drops unused ones."""
        sources = dict(self.sources) if self.mode == "update" else {**self.stored, **self.sources}
        text = json.dumps({"version": LOCK_VERSION, "sources": dict(sorted(sources.items()))}, indent=2)
        write_atomically(self.file, text + "\n")

    def _content(self, remote: Remote, path: str) -> bytes:
        stored = None if self.mode == "update" else self.stored.get(remote.name)
        pin = self.sources.get(remote.name) or (stored and {**stored, "files": dict(stored["files"])})
        wanted = pin["files"].get(path) if pin else None
        if wanted is None and self.mode == "frozen":
            raise InputError(f"is not pinned in {display(self.file)}", "Run `rubric lock`, and commit the lock.")
        content = self._cached(pin["commit"], path, wanted) if pin and wanted else None
        if content is None:
            fetched = self._fetch(remote, pin["commit"] if pin else None)
            content, pin = fetched.read(path), pin or {"commit": fetched.commit, "files": {}}
            if wanted and _hash(content) != wanted:
                hint = "Restore the lock from version control; or review the source, then run `rubric lock --update`."
                raise InputError(f"does not match its hash in {display(self.file)}", hint)
            with suppress(RubricError):  # With a read-only home, each run fetches.
                write_bytes_atomically(_cache_file(fetched.commit, path), [content])
        assert pin
        pin["files"] = dict(sorted({**pin["files"], path: _hash(content)}.items()))
        self.sources[remote.name] = pin
        return content

    def _cached(self, commit: str, path: str, wanted: str) -> bytes | None:
        file = _cache_file(commit, path)
        try:
            content = file.read_bytes()
        except OSError:
            return None
        if _hash(content) == wanted:
            return content
        if self.mode == "frozen":
            message = f"does not match its hash: {display(self.file)} or the cache ({file}) is damaged"
            raise InputError(message, "Run `rubric lock`: it fetches the pinned commit again, and says which it is.")
        return None

    def _fetch(self, remote: Remote, commit: str | None) -> "Fetched":
        from rubric_engine.loading.git import Fetched

        if remote.name not in self._fetched:
            self._fetched[remote.name] = Fetched(remote, commit)
        return self._fetched[remote.name]


def _hash(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def _cache_file(commit: str, path: str) -> Path:
    """A cached file never changes and is written whole, so runs need no lock to share the cache."""
    from platformdirs import user_cache_dir

    folder = os.environ.get("RUBRIC_CACHE_DIR") or user_cache_dir("rubric-engine", appauthor=False)
    return Path(folder, "git", commit, hashlib.sha256(os.fsencode(path)).hexdigest()[:32])
