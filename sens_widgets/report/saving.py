"""Write a file whole or not at all."""

import os
import shutil
from pathlib import Path
from uuid import uuid4


def check_destination(path: Path) -> None:
    target = path.resolve()
    if path.exists() and not path.is_file():
        why = "it is a folder" if path.is_dir() else "it is not an ordinary file"
    elif not target.parent.is_dir():
        why = f"there is no folder {path.parent}"
    elif not all(os.access(own, os.W_OK) for own in (target.parent, target) if own.exists()):
        why = "it or its folder is read-only"
    else:
        return
    raise ValueError(f"Cannot write {path}: {why}.")


def save(text: str, path: Path) -> None:
    """An earlier file stays as it is until the new one is complete, and hands on its rights."""
    target = path.resolve()  # so that a link goes on pointing at the report
    draft = target.with_name(f".{uuid4().hex}.part")
    try:
        with draft.open("x", encoding="utf-8", errors="replace") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
