"""Reading text as people really save it: any Unicode encoding and any line end."""

import codecs
import errno
import os
import stat
from typing import NamedTuple

from rubric_engine.support import limits
from rubric_engine.support.errors import InputError, LimitError

_MARKS = (  # UTF-32 first: its little-endian mark starts with that of UTF-16.
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_SNIFFED_BYTES = 8192
_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


class Text(NamedTuple):
    """Decoded text whose lines all end in a line feed, and how it was saved."""

    text: str
    encoding: str
    bom: bool


class AbsentError(InputError):
    """There is no such file, or it is a link to nothing."""


class NotTextError(InputError):
    """It is a binary file, a folder, a pipe or a device."""


class EncodingError(InputError):
    """The bytes look like text in an encoding that cannot be told. `lossy` keeps what is certain."""

    lossy = ""


def read_text(path: str | os.PathLike[str], limit: int = limits.TEXT_BYTES) -> Text:
    """Read a regular file without ever blocking on a pipe. Messages are worded to follow the file's name."""
    try:
        descriptor = os.open(path, _OPEN_FLAGS)
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                what = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe or a device"
                raise NotTextError(f"is {what}, not a file", "Replace it with a regular file.")
            with open(descriptor, "rb", buffering=0, closefd=False) as stream:
                data = stream.read(_SNIFFED_BYTES) if status.st_size > limit else stream.readall()
        finally:
            os.close(descriptor)
    except OSError as error:
        raise _explain(path, error) from None
    except UnicodeEncodeError:
        raise AbsentError("does not exist", "Create it.") from None  # No file can have that name in this locale.
    if status.st_size > limit:
        _encoding_of(data)  # A large binary file is reported as binary.
        raise LimitError(
            f"is {status.st_size:,} bytes, over the limit of {limit // limits.MIB} MiB", "Split it into smaller files."
        )
    return decode(data)


def decode(data: bytes) -> Text:
    """Decode UTF-8, UTF-16 or UTF-32, with or without a byte-order mark."""
    encoding, mark = _encoding_of(data)
    data = data[mark:]
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = _with_line_feeds(data[: error.start].decode(encoding, "replace")).count("\n") + 1
        problem = EncodingError(
            f"is not valid {encoding.upper()}: byte 0x{data[error.start]:02X} on line {line} is from another encoding",
            "Save it again as UTF-8.",
            line,
        )
        problem.lossy = _with_line_feeds(data.decode(encoding, "replace"))
        raise problem from None
    return Text(_with_line_feeds(text.lstrip("\ufeff")), encoding, mark > 0)


def _with_line_feeds(text: str) -> str:
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _encoding_of(data: bytes) -> tuple[str, int]:
    """The encoding, and the length of its byte-order mark."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding, len(mark)
    head = data[:_SNIFFED_BYTES]
    if b"\0" not in head:
        return "utf-8", 0
    for encoding in ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"):  # Only a start in ASCII gives these away.
        start = head[:8].decode(encoding, "replace")
        if start.isascii() and "".join(start.split()).isprintable() and "\0" not in head.decode(encoding, "ignore"):
            return encoding, 0
    raise NotTextError("is binary, not text", "Save it as UTF-8 text.")


def _explain(path: str | os.PathLike[str], error: OSError) -> InputError:
    if error.errno == errno.ELOOP:
        return AbsentError("is a link that leads back to itself", "Point the link at a file, or delete it.")
    if error.errno == errno.ENXIO:
        return NotTextError("is a socket or a device, not a file", "Replace it with a regular file.")
    if error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG):
        return InputError(f"cannot be read: {error.strerror}", "Check its permissions.")
    if os.path.islink(path):
        return AbsentError(
            f"is a link to {os.readlink(path)}, which does not exist", "Point the link at a file, or delete it."
        )
    return AbsentError("does not exist", "Create it.")
