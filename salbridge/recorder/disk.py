"""The folder that is recorded into, and the disk under it."""

import errno
import logging
import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

from salbridge.errors import InputError

LOW_GB = 2.0  # ten minutes of 1280×720 with all four images

log = logging.getLogger("salbridge")


class Disk:
    def __init__(self, folder: Path) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            probe = folder / f".writable-{uuid.uuid4().hex}"  # tempfile retries on and on where Windows denies access
            probe.touch()
            probe.unlink()
        except OSError as error:
            raise InputError(f"Cannot record into {folder}: {error.strerror}. Choose another with --record.") from None
        self.folder, whole = folder, folder.resolve()
        self._mount = next((path for path in (whole, *whole.parents) if os.path.ismount(path)), None)
        self.free_gb: float | None = None
        """As of the last `measure`, since asking a dead network share never returns."""
        self.measure()

    @property
    def low(self) -> bool:
        return self.free_gb is not None and self.free_gb < LOW_GB

    def measure(self, *, remind: bool = False) -> None:
        """Warn when the room becomes short, or with `remind` whenever it is."""
        warned, free_gb = self.low and not remind, None
        with suppress(OSError):
            free_gb = shutil.disk_usage(self.folder).free / 1e9
        self.free_gb = free_gb
        if self.low and not warned:
            log.warning("The disk of %s is nearly full: %.2f GB are free. Make room now.", self.folder, free_gb)

    def require(self) -> None:
        """Before a file is made. An unmounted disk leaves its folder behind, where a recording would be hidden."""
        if self._mount and not os.path.ismount(self._mount):
            raise OSError(errno.ENODEV, f"no disk is mounted at {self._mount}")
        self.folder.mkdir(exist_ok=True)
