"""A disk cache with one file for each entry. A damaged entry is a miss, and callers verify each hit."""

import contextlib
import hashlib
import io
import os
import pickle
import sys
import time
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
lazy import shutil

lazy import platformdirs

MAX_UNUSED_SECONDS = 30 * 24 * 3600  # after which the entries of another version are deleted
CHECKSUM_SIZE = 32


class _DataUnpickler(pickle.Unpickler):
    """Loads only fractions and the data classes of `mplproof.core`, so an entry cannot run code."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("fractions", "Fraction") or module.startswith("mplproof.core."):
            data_class = super().find_class(module, name)
            if isinstance(data_class, type) and data_class.__module__ == module:
                return data_class
        raise pickle.UnpicklingError(f"{module}.{name} is not a data class")


class Cache(NamedTuple):
    directory: str

    def _get_path(self, key: object) -> Path:
        return Path(self.directory, hashlib.sha256(ascii(key).encode()).hexdigest())

    def get(self, key: object) -> Any:
        """Return the value stored under `key`, or None."""
        path = self._get_path(key)
        with contextlib.suppress(Exception):  # unpickling can raise anything
            content = path.read_bytes()
            checksum, payload = content[:CHECKSUM_SIZE], content[CHECKSUM_SIZE:]
            if checksum == _compute_checksum(path, payload):
                return _DataUnpickler(io.BytesIO(payload)).load()
        return None

    def put(self, key: object, value: object) -> None:
        path, payload = self._get_path(key), pickle.dumps(value)
        with contextlib.suppress(OSError):  # a full or read-only disk only makes the next run slower
            path.write_bytes(_compute_checksum(path, payload) + payload)


def _compute_checksum(path: Path, payload: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + payload).digest()


@cache
def compute_code_version() -> str:
    """Return a hash of this package's source code and of the Python version."""
    digest = hashlib.sha256(sys.version.encode())
    for source_path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(source_path.read_bytes())
    return digest.hexdigest()[:16]


def get_cache_root() -> Path:
    return Path(os.environ.get("MPLPROOF_CACHE") or platformdirs.user_cache_dir("mplproof")).absolute()


def open_cache() -> Cache:
    """Return the cache of this code version, and delete those of other versions that are long unused."""
    root = get_cache_root()
    directory = root / f"mplproof-answers-{compute_code_version()}"
    with contextlib.suppress(OSError):
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)  # papers under review are confidential
        directory.touch()
        for version_directory in root.glob("mplproof-answers-*"):
            if time.time() - version_directory.stat().st_mtime > MAX_UNUSED_SECONDS:
                shutil.rmtree(version_directory)
    return Cache(str(directory))
