"""How large a table may be. Each limit is checked before the memory that it guards is taken."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    megabytes: float = 2000  # of the file, and of a compressed one once it is unpacked
    rows: int = 200_000_000
    columns: int = 20_000
    cells: int = 200_000_000
    sheet_megabytes: float | None = None  # of memory, to load a workbook's sheet
    nested: bool = True  # whether to read lists and records, which take ten times their size

    def check_bytes(self, size: int) -> None:
        if size > self.megabytes * 10**6:
            raise ValueError(f"it holds over {self.megabytes:,g} MB. Save a sample of its rows.")

    def check_shape(self, n_rows: int, n_columns: int) -> None:
        if n_columns > self.columns:
            raise ValueError(f"it has {n_columns:,} columns, and the limit is {self.columns:,}.")
        if n_rows > self.rows:
            raise ValueError(f"it has over {self.rows:,} rows. Save a sample of them.")
        if n_rows * n_columns > self.cells:
            raise ValueError(f"it has over {self.cells:,} cells. Save a sample of its rows.")


FILE_LIMITS = Limits()
# These keep a kernel under the 1 GB that Binder guarantees.
UPLOAD_LIMITS = Limits(
    megabytes=100, rows=500_000, columns=1_000, cells=10_000_000, sheet_megabytes=300, nested=False
)
