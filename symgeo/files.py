"""Writing files so that a reader sees all of one or none of it.

What stands at a path is treated as `open(path, "w")` would treat it: a link leads to its file, and
that file keeps its permissions.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

StrPath = str | os.PathLike[str]

# A draft stays private until it takes the mode of the file that it replaces, which may be secret.
_PRIVATE_MODE = 0o600
# The mode that `open` asks for, which the umask then narrows.
_NEW_FILE_MODE = 0o666
# Random bytes in a draft's name: as many as in a UUID, so that no two writers meet.
_NAME_BYTES = 16


@contextmanager
def atomic(path: StrPath) -> Iterator[Path]:
    """Yield a draft, which takes the place of `path` if the block ends normally."""
    with _draft_for(Path(path)) as draft:
        yield draft
        _publish(draft, Path(path))


def write_text(path: StrPath, text: str) -> Path:
    """Write UTF-8 text atomically."""
    with atomic(path) as draft:
        draft.write_bytes(text.encode())
    return Path(path)


def write_together(contents: Mapping[Path, str]) -> None:
    """Write several UTF-8 files. If one cannot be written, all stay as they were."""
    with ExitStack() as cleanup:
        drafts = {path: cleanup.enter_context(_draft_for(path)) for path in contents}
        backups = {
            path: cleanup.enter_context(_draft_for(path)) for path in contents if path.is_file()
        }
        for path, draft in drafts.items():
            draft.write_bytes(contents[path].encode())
        for path, backup in backups.items():
            shutil.copy2(path, backup)
        with ExitStack() as undo:
            for path, draft in drafts.items():
                if path in backups:
                    undo.callback(_restore, backups[path], path)
                elif not path.exists():
                    undo.callback(_behind_links(path).unlink, missing_ok=True)
                _publish(draft, path)
            undo.pop_all()


@contextmanager
def _draft_for(path: Path) -> Iterator[Path]:
    """An empty file that can be renamed to the one behind `path`. It is removed afterwards."""
    folder = Path(tempfile.gettempdir()) if _is_special(path) else _behind_links(path).parent
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f".{os.urandom(_NAME_BYTES).hex()}{path.suffix}"
    try:
        draft.touch(_PRIVATE_MODE if path.exists() else _NEW_FILE_MODE, exist_ok=False)
        yield draft
    except OSError as error:
        if error.filename == str(draft):  # That name would mean nothing to the user.
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise
    finally:
        with suppress(OSError):
            draft.unlink()


def _publish(draft: Path, path: Path) -> None:
    """Give `path` the content of the draft."""
    try:
        old = path.stat()
    except FileNotFoundError:
        draft.replace(_behind_links(path))
        return
    if _is_special(path) or old.st_nlink > 1:
        # Renaming would remove a device, or leave a file's other hard links with the old content.
        with draft.open("rb") as source, path.open("wb") as target:
            shutil.copyfileobj(source, target)
        return
    if hasattr(os, "chown"):
        # Only root may give a file away, but its owner may set the group. So each is tried alone.
        for owner, group in (-1, old.st_gid), (old.st_uid, -1):
            with suppress(OSError):
                os.chown(draft, owner, group)
    with suppress(OSError):  # Some file systems have no modes.
        shutil.copymode(path, draft)
    draft.replace(_behind_links(path))


def _restore(backup: Path, path: Path) -> None:
    """Put a file back. The one that could not be replaced refuses this too, and needs nothing."""
    with suppress(OSError):
        _publish(backup, path)


def _behind_links(path: Path) -> Path:
    """Unlike `Path.resolve`, this leaves a loop of links to be reported as an `OSError`."""
    return Path(os.path.realpath(path))


def _is_special(path: Path) -> bool:
    """Whether something other than a file is there, such as a pipe or /dev/null."""
    return path.exists() and not path.is_file()
