"""Say which file an error is about."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def about(file: Path | str) -> Iterator[None]:
    """Put the file's name before the message of what goes wrong with it."""
    try:
        yield
    except FileNotFoundError as error:
        raise ValueError(f"{file}: there is no such file.") from error
    except (ValueError, OSError, EOFError) as error:
        raise ValueError(f"{file}: {getattr(error, 'strerror', None) or error}") from error
