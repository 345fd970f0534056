"""The record of what cohortwise wrote into a folder, which tells its files from anyone else's."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from cohortwise.common.errors import CohortwiseError

# Inside an output folder: the record, work in progress, and kept stages.
WORK_FOLDER = ".cohortwise"
RECORD = Path(WORK_FOLDER, "written.json")
# The work folder may be deleted, so results with a private folder carry their own record.
SPARE_RECORD = Path("private", ".written.json")

# What results are of, such as their outcome. Each aspect has names, and any one may match.
Identity = Mapping[str, Sequence[str]]

_LITTER = re.compile(
    r"(eh)?thumbs\.db|desktop\.ini|~\$.*|~.*\.tmp|\.~lock\..*|\.ds_store|icon\r|\.written\.json",
    re.IGNORECASE,
)


@dataclass
class Record:
    """What was written in a folder.

    `digests` go by a file's path in the folder, and `identities` by its top-level name.
    """

    digests: dict[str, list[str]] = field(default_factory=dict)
    identities: dict[str, Identity] = field(default_factory=dict)

    @classmethod
    def of(cls, out: Path) -> Self:
        """A damaged record vouches for nothing, so no file is lost by it."""
        record = cls()
        for file in (RECORD, SPARE_RECORD):
            with suppress(FileNotFoundError, ValueError, TypeError, AttributeError):
                stored = json.loads((out / file).read_bytes())
                # The first release stored the digests alone.
                record.add(cls(**stored) if "identities" in stored else cls(stored))
        return record

    @classmethod
    def of_staged(cls, staging: Path, identity: Identity) -> Self:
        return cls(
            {f.relative_to(staging).as_posix(): [digest(f)] for f in files_under(staging)},
            {entry.name: identity for entry in staging.iterdir()},
        )

    def add(self, other: "Record") -> None:
        for name, digests in other.digests.items():
            self.digests[name] = list(dict.fromkeys([*self.digests.get(name, ()), *digests]))
        self.identities |= {name: dict(each) for name, each in other.identities.items()}

    def without(self, entries: Iterable[str]) -> "Record":
        gone = set(entries)
        return Record(
            {name: d for name, d in self.digests.items() if name.split("/")[0] not in gone},
            {name: each for name, each in self.identities.items() if name not in gone},
        )

    def write(self, file: Path) -> None:
        draft = file.with_suffix(".new")
        draft.write_text(json.dumps(asdict(self), indent=1), encoding="utf-8")
        draft.replace(file)

    def check_replaceable(self, entry: Path, identity: Identity) -> list[Path]:
        """Stop unless the entry is ours and of the same thing. Returns the hidden files in it."""
        out, hidden, is_used = entry.parent, [], False
        for file in sorted(files_under(entry)):
            path = file.relative_to(out)
            known = self.digests.get(path.as_posix())
            if known and digest(file) in known:
                is_used = True
            elif file != entry and _LITTER.fullmatch(file.name):
                continue
            elif any(part.startswith(".") for part in path.parts[1:]):
                hidden.append(file)
            else:
                cause = "was changed after cohortwise wrote it" if known else "already exists"
                raise CohortwiseError(
                    f"{file} {cause}, and will not be replaced. Move it, or choose another --out."
                )
        if is_used:
            refuse_another(out, self.identities.get(entry.name, {}), identity)
        return hidden


def refuse_another(out: Path, earlier: Identity, identity: Identity) -> None:
    for aspect, names in earlier.items():
        if aspect in identity and set(names).isdisjoint(identity[aspect]):
            raise CohortwiseError(
                f"{out} holds the results of another {aspect} ({names[0]}), which will not be "
                "replaced. Choose another --out, or move or delete those results."
            )


def digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def files_under(entry: Path) -> list[Path]:
    return [file for file in entry.rglob("*") if not file.is_dir()] if entry.is_dir() else [entry]
