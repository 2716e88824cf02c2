"""A file's bytes, unpacked within the limits, as UTF-8 with one kind of line end."""

import codecs
import gzip
import io
import re
import zlib
from collections import deque
from itertools import islice
from typing import BinaryIO

from whyrec.data import limits
from whyrec.data.messages import shown
from whyrec.data.words import split_names
from whyrec.errors import InputError

_CHUNK = 2**20
_SAMPLE_LINES = 200
_CANDIDATES = split_names(
    "utf-8 utf-16 utf-16-le utf-16-be cp1252 mac-roman cp850 cp1250 cp1251 cp1253 cp1254 cp1255 "
    "cp1256 koi8-r cp932 euc-jp cp949 gb18030 big5"
)
_SURE = 0.5
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_UTF8_SEQUENCE = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xf4][\x80-\xbf]{2}")
_JSON_DOCUMENT = re.compile(rb'\W{0,20}(\[\s*\{|\{\s*"\w+"\s*:\s*\[\s*\{)')


def unpacked(name: str, file: io.BufferedReader) -> bytes:
    """The file's content. Limits are checked as it streams in, before it can fill memory."""
    packed = file.peek(2).startswith(b"\x1f\x8b")
    stream: BinaryIO | gzip.GzipFile = gzip.GzipFile(fileobj=file) if packed else file
    content = io.BytesIO()
    line_bytes = 0
    may_be_one_line = False
    try:
        while chunk := stream.read(_CHUNK):
            if not content.tell():
                may_be_one_line = chunk.startswith((b"PAR1", b"PK")) or bool(
                    _JSON_DOCUMENT.match(chunk)
                )
            content.write(chunk)
            size = content.tell()
            limits.check_size(name, size, file.tell() if packed and file.seekable() else size)
            line_bytes = 0 if b"\n" in chunk or b"\r" in chunk else line_bytes + len(chunk)
            if line_bytes >= limits.LINE_BYTES and not may_be_one_line:
                row = content.getvalue().count(b"\n") + 1
                raise InputError(
                    f"{name}, row {row}: the line is longer than the limit of "
                    f"{limits.LINE_BYTES // 2**20} MiB."
                )
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{name} is a truncated or damaged gzip file. Copy it again.") from None
    return content.getvalue()


def as_utf8(name: str, data: bytes, encoding: str | None) -> bytes:
    """`encoding` is for a file that is not UTF-8, so one flag serves files of both kinds."""
    if not _is_utf8(data):
        data = _recoded(name, data, encoding or _detected(name, data))
    sample = data[:4096]
    if len(_CONTROL.findall(sample)) > max(2, len(sample) // 20):
        raise _not_a_table(name)
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if data.startswith((b"```", b"//")):
        # A code fence or comment that was pasted along with the table.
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
    return b"\0" not in data[:4]


def _detected(name: str, data: bytes) -> str:
    import chardet

    # Lines of plain ASCII would drown the few bytes that tell encodings apart.
    lines = io.BytesIO(data)
    telling = (line for line in lines if not line.isascii())
    sample = lines.readline() + b"".join(islice(telling, _SAMPLE_LINES))
    # Any other encoding would garble every accent of a UTF-8 file that has one bad byte.
    if len(_UTF8_SEQUENCE.findall(sample)) >= sample.decode(errors="replace").count("\ufffd") > 0:
        return "UTF-8"
    guess = chardet.detect(
        data if b"\0" in sample else sample,
        prefer_superset=True,
        include_encodings=_CANDIDATES,
        no_match_encoding=None,
    )
    if guess["encoding"] is None:
        raise _not_a_table(name)
    # Western text is nearly all ASCII, so the confidence in Excel's usual encoding is always low.
    if guess["confidence"] < _SURE and guess["encoding"] != "Windows-1252":
        raise InputError(
            f"{name} is not UTF-8, and its encoding is unclear. Save it as UTF-8, or name its "
            f"encoding, which may be --encoding {guess['encoding'].lower()}."
        )
    return guess["encoding"]


def _recoded(name: str, data: bytes, encoding: str) -> bytes:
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


def _not_a_table(name: str) -> InputError:
    return InputError(
        f"{name} is binary, or text in an unusual encoding. "
        "Save it as UTF-8 CSV, JSON, Parquet or xlsx, or name its encoding with --encoding."
    )
