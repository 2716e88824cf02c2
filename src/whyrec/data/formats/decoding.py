"""A file's bytes, unpacked within the limits, as UTF-8 with one kind of line end."""

import codecs
import gzip
import io
import re
import zlib
from collections import deque
from typing import BinaryIO

from whyrec.data import limits
from whyrec.data.messages import shown, warn
from whyrec.errors import InputError

_CHUNK = 2**20
_ENCODINGS = ["cp1252", "utf_16", "utf_16_le", "utf_16_be"]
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


def as_utf8(name: str, data: bytes) -> bytes:
    if not _is_utf8(data):
        data = _recoded(name, data)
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


def _recoded(name: str, data: bytes) -> bytes:
    from charset_normalizer import from_bytes

    # UTF-16 has a zero byte in each letter of a header, and Windows-1252 has none.
    encodings = _ENCODINGS[1:] if b"\0" in data[:16] else _ENCODINGS[:2]
    match = from_bytes(data, cp_isolation=encodings, threshold=1, preemptive_behaviour=False).best()
    if match is None:
        raise _not_a_table(name)
    if match.encoding == "cp1252":
        _refuse_damaged_utf8(name, data)
        _warn_of_guess(name, str(match))
    return str(match).encode()


def _refuse_damaged_utf8(name: str, data: bytes) -> None:
    """Read as Windows-1252, a UTF-8 file with one bad byte would have every accent garbled."""
    text = data.decode(errors="replace")
    if len(_UTF8_SEQUENCE.findall(data)) >= text.count("\ufffd"):
        row = text.partition("\ufffd")[0].count("\n") + 1
        raise InputError(f"{name}, row {row}: this is not UTF-8, though other rows are.")


def _warn_of_guess(name: str, text: str) -> None:
    """Nearly any bytes are valid Windows-1252, so a few words in Shift-JIS or GBK pass for it."""
    if first := re.search(r"[^\x00-\x7f]", text):
        example = text[max(first.start() - 10, 0) : first.end() + 10]
        warn(
            f"{name} is not UTF-8, so it was read as Windows-1252: {shown(example)}. "
            "If that is garbled, save the file as UTF-8."
        )


def _not_a_table(name: str) -> InputError:
    return InputError(
        f"{name} is binary, or text in an encoding other than UTF-8, UTF-16 or Windows-1252. "
        "Save it as UTF-8 CSV, JSON, Parquet or xlsx."
    )
