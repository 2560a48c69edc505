"""Write a file so that an interruption leaves the old one or the new one, never a part."""

from pathlib import Path
from uuid import uuid4


def replace_file(path: Path, content: bytes | memoryview) -> None:
    partial = path.with_name(f".{uuid4().hex}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
