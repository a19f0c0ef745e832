"""The `rubrics/` and `schemas/` folders, in a wheel or in a checkout."""

import json
from functools import cache
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).resolve().parent.parent


def data_folder(name: str) -> Path:
    packaged = _PACKAGE / "_data" / name
    return packaged if packaged.is_dir() else _PACKAGE.parent / name


@cache
def load_schema(name: str) -> dict[str, Any]:
    """`schemas/NAME.schema.json`. The result is shared, so do not change it."""
    schema: dict[str, Any] = json.loads((data_folder("schemas") / f"{name}.schema.json").read_bytes())
    return schema
