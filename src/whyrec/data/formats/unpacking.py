"""Reads a file's bytes, through gzip if it is packed, within the limits on size."""

import gzip
import io
import re
import zlib
from typing import BinaryIO

from whyrec.data import limits
from whyrec.errors import InputError

_CHUNK = 2**20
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
