"""How large a table may be. Each is checked before the memory that it guards is taken."""

MOST_BYTES = 2 * 10**9  # of a file, and of a gzipped one once it is unpacked
MOST_COLUMNS = 20_000
MOST_CELLS = 200_000_000


def check_bytes(size: int) -> None:
    if size > MOST_BYTES:
        raise ValueError(f"it holds over {MOST_BYTES / 10**9:g} GB. Save a sample of its rows.")


def check_shape(n_rows: int, n_columns: int) -> None:
    if n_columns > MOST_COLUMNS:
        raise ValueError(f"it has {n_columns:,} columns, and the limit is {MOST_COLUMNS:,}.")
    if n_rows * n_columns > MOST_CELLS:
        raise ValueError(f"it has over {MOST_CELLS:,} cells. Save a sample of its rows.")
