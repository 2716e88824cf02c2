"""Turns a text file's bytes into UTF-8, with one kind of line end."""

import codecs
import io
from collections import deque

from whyrec.data.messages import shown
from whyrec.data.words import split_names
from whyrec.errors import InputError

_CHUNK = 2**20
# These are read without --encoding, since spreadsheets save them.
_READ = split_names("utf-8 utf-8-sig utf-16 utf-16-le utf-16-be cp1252")
# chardet often mistakes one of these for another, so its answer is only offered in an error.
_SUGGESTED = split_names(
    "mac-roman cp850 cp1250 cp1251 cp1253 cp1254 cp1255 cp1256 koi8-r cp932 euc-jp cp949 gb18030 "
    "big5"
)


def as_utf8(name: str, data: bytes, encoding: str | None) -> bytes:
    """`encoding` applies only to a file that is not UTF-8, so a run can read files of both."""
    if not _is_utf8(data):
        data = _recode(name, data, encoding or _detect(name, data))
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if data.startswith((b"```", b"//")):
        # The table was pasted together with a code fence or a comment.
        data = b"\n" + data.partition(b"\n")[2].rstrip().removesuffix(b"```")
    if not data or data.isspace():
        raise InputError(f"{name} is empty.")
    return data


def _is_utf8(data: bytes) -> bool:
    try:
        chunks = (data[start : start + _CHUNK] for start in range(0, len(data), _CHUNK))
        deque(codecs.iterdecode(chunks, "utf-8"), maxlen=0)
    except UnicodeDecodeError:
        return False
    # English text in UTF-16 is valid UTF-8 too, with a NUL beside each letter.
    return b"\0" not in data[:4]


def _detect(name: str, data: bytes) -> str:
    import chardet

    # Rows of plain ASCII would drown the few bytes that tell one encoding from another.
    rows = io.BytesIO(data)
    sample = rows.readline() + b"".join(row for row in rows if not row.isascii() or 0 in row)
    # chardet takes UTF-8 with one bad byte for Windows-1252, which would garble all its accents.
    text = sample[:_CHUNK].decode(errors="replace")
    if 0 < 2 * text.count("\ufffd") <= sum(not letter.isascii() for letter in text):
        return "utf-8"
    encoding = chardet.detect(
        sample, compat_names=False, include_encodings=_READ + _SUGGESTED, no_match_encoding=None
    )["encoding"]
    if encoding is None:
        raise InputError(
            f"{name} is binary, or text in an unusual encoding. "
            "Save it as UTF-8 CSV, JSON, Parquet or xlsx, or name its encoding with --encoding."
        )
    if encoding not in _READ:
        raise InputError(
            f"{name} is not UTF-8. Save it as UTF-8, or name its encoding, "
            f"which may be --encoding {encoding}."
        )
    return encoding


def _recode(name: str, data: bytes, encoding: str) -> bytes:
    try:
        return data.decode(encoding).encode()
    except LookupError:
        raise InputError(
            f"--encoding takes a name such as cp1252, not {shown(encoding)}."
        ) from None
    except UnicodeError as error:
        row = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{name}, row {row}: this is not {encoding} text. "
            "Save the file as UTF-8, or name its encoding with --encoding."
        ) from None
