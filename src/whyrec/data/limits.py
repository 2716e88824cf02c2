"""The largest input that is read. Each limit is far above what real exports hold."""

from whyrec.errors import InputError

REVIEW_CHARACTERS = 200_000
ID_CHARACTERS = 1_000
LINE_BYTES = 16 * 2**20
NESTING = 32
COLUMNS = 10_000
SHEET_CELLS = 100_000_000
SPARSENESS = 100
SMALL_TABLE_CELLS = 10_000_000
TEXT_FILE_BYTES = 16 * 2**30
# Review text packs about 4 to 1, and the most repetitive tables about 50 to 1.
EXPANSION = 200
SMALL_FILE_BYTES = 64 * 2**20


def check_size(name: str, unpacked: int, packed: int) -> None:
    if unpacked > TEXT_FILE_BYTES:
        raise InputError(
            f"{name} holds more than the limit of {TEXT_FILE_BYTES // 2**30} GiB of text. "
            "Split it, or convert it to Parquet."
        )
    check_expansion(name, unpacked, packed)


def check_expansion(name: str, unpacked: int, packed: int) -> None:
    if unpacked > max(SMALL_FILE_BYTES, EXPANSION * packed):
        raise InputError(
            f"{name} unpacks to more than the limit of {EXPANSION} times its size. "
            "If it is a real table, save it as plain CSV."
        )


def check_sparseness(name: str, cells: int, filled: int) -> None:
    """Empty cells take memory too, so a small file could otherwise make a huge table."""
    if cells > max(SMALL_TABLE_CELLS, SPARSENESS * filled):
        raise InputError(
            f"{name} makes a table of {cells:,} cells, more than {1 - 1 / SPARSENESS:.0%} of them "
            "empty. Remove its blank rows or its rarely used columns."
        )


def check_width(name: str, columns: int) -> None:
    if columns > COLUMNS:
        raise InputError(f"{name} has more than the limit of {COLUMNS:,} columns.")
