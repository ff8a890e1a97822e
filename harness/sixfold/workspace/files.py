"""Writing a user's files so that a crash never leaves half of one."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sixfold.core.errors import InputError


def write_whole(path: Path, content: bytes | Iterable[bytes], *, private: bool = False) -> None:
    """Replace the file in one step, making its folder if need be. `private` is for its owner."""
    scratch = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            scratch.touch(mode=0o600 if private else 0o666)
            with scratch.open("wb") as file:
                if not private:
                    with suppress(FileNotFoundError):
                        shutil.copymode(path, scratch)
                file.writelines([content] if isinstance(content, bytes) else content)
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
