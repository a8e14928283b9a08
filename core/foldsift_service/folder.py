"""Objects in a local folder."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from obstore.store import LocalStore

from foldsift_service.errors import StorageFull
from foldsift_service.objects import FORMAT, Objects, Stored, link, sync_path
from foldsift_service.settings import Settings


class Folder(Objects):
    """Files enter and leave by hard links, and so are never copied."""

    def __init__(self, settings: Settings) -> None:
        self.root = settings.data.absolute() / "objects"
        self.root.mkdir(mode=0o700, exist_ok=True)
        (self.root / FORMAT).mkdir(exist_ok=True)
        self.store = LocalStore(self.root)
        self._reserve = settings.disk_reserve or min(10**9, shutil.disk_usage(self.root).total // 20)

    def require_room(self, size: int) -> None:
        # The reserve keeps the database writable, so that users can still delete their work.
        if size > shutil.disk_usage(self.root).free - self._reserve:
            raise StorageFull

    def sync(self, key: str) -> None:
        sync_path(self.root / key)
        sync_path(self.root / FORMAT)

    def delete(self, keys: Iterable[str]) -> None:
        for key in keys:
            (self.root / key).unlink(missing_ok=True)

    def fetch(self, stored: Stored, path: Path) -> None:
        link(self.root / stored.key, path)

    def drop_partial(self, before: float) -> int:
        partial = [path for path in (self.root / FORMAT).glob("*#*") if path.stat().st_mtime < before]
        for path in partial:
            path.unlink()
        return len(partial)

    def _put(self, key: str, path: Path) -> None:
        self.require_room(0)
        link(path.resolve(), self.root / key)
        self.sync(key)
