"""What may reveal a job's URLs or keywords. It is kept in a file, never in the store."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

DETAILS_FILE = "details.json"


@dataclass
class Details:
    args: dict[str, str] = field(default_factory=dict)
    settings: dict[str, str] = field(default_factory=dict)
    error: str | None = None
    webhook: str | None = None  # It may hold a token, so it goes when the secrets go.

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            return cls(**json.loads((folder / DETAILS_FILE).read_bytes()))
        except OSError:
            return cls()
