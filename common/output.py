"""Outputs that appear whole or not at all, and never replace a file that is not ours."""

import hashlib
import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from cohortwise.common.errors import CohortwiseError

# Inside an output folder: the record of what we wrote, work in progress, and kept stages.
WORK_FOLDER = ".cohortwise"


@contextmanager
def staged_folder(out: Path, claims: Sequence[str]) -> Iterator[Path]:
    """Yield an empty folder whose contents move into `out` if the block succeeds.

    `claims` are glob patterns for the top-level names that the command writes. Our earlier files
    under them are replaced; anyone else's, or one of ours that was edited, stops the work before it
    begins. Everything else in `out` is left alone.
    """
    work = out / WORK_FOLDER
    created = [folder for folder in (work, out, *out.parents) if not folder.exists()]
    try:
        out.mkdir(parents=True, exist_ok=True)
        private_folder(work)
        with FileLock(work / "lock", timeout=0), _emptied(work / "staging") as staging:
            _our_files(out, claims)
            yield staging
            _publish(staging, out, claims)
    except Timeout:
        raise CohortwiseError(
            f"Another cohortwise command is writing to {out}. Wait for it, or choose another --out."
        ) from None
    except OSError as error:
        raise CohortwiseError(
            f"{error.filename or out}: {error.strerror or error}. Nothing was written to {out}. "
            "Check that it is a folder that you may write to and that its disk has room."
        ) from error
    finally:
        _remove_if_unused(work, created)


@contextmanager
def staged_file(out: Path) -> Iterator[Path]:
    """Yield a path to write, which becomes `out` if the block succeeds."""
    if out.is_dir():
        raise CohortwiseError(f"{out} is a folder. Give --out the name of a file.")
    with staged_folder(out.parent, [out.name.replace("[", "[[]")]) as staging:
        yield staging / out.name


def private_folder(folder: Path) -> Path:
    """Readable by its owner alone, and ignored by git wherever it lies."""
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.stat().st_mode & 0o077:  # it was there before
        folder.chmod(0o700)
    (folder / ".gitignore").write_text("*\n", encoding="utf-8")
    return folder


@contextmanager
def _emptied(folder: Path) -> Iterator[Path]:
    shutil.rmtree(folder, ignore_errors=True)  # left by a killed run
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _files_under(entry: Path) -> list[Path]:
    return [file for file in entry.rglob("*") if not file.is_dir()] if entry.is_dir() else [entry]


def _read_record(out: Path) -> dict[str, list[str]]:
    file = out / WORK_FOLDER / "written.json"
    return dict(json.loads(file.read_text(encoding="utf-8"))) if file.exists() else {}


def _write_record(out: Path, record: dict[str, list[str]]) -> None:
    draft = out / WORK_FOLDER / "written.json.new"
    draft.write_text(json.dumps(record, indent=1), encoding="utf-8")
    draft.replace(draft.with_suffix(""))


def _our_files(out: Path, claims: Sequence[str]) -> list[Path]:
    """The files under the claims, all of which must be as we wrote them."""
    record = _read_record(out)
    entries = {entry for claim in claims for entry in out.glob(claim)}
    ours = []
    for file in sorted(file for entry in entries for file in _files_under(entry)):
        name = file.relative_to(out).as_posix()
        if name in record and _digest(file) in record[name]:
            ours.append(file)
        elif not file.name.startswith("."):  # file managers leave hidden files everywhere
            cause = "was changed after cohortwise wrote it" if name in record else "already exists"
            raise CohortwiseError(
                f"{file} {cause}, and will not be replaced. Move it, or choose another --out."
            )
    return ours


def _publish(staging: Path, out: Path, claims: Sequence[str]) -> None:
    entries = sorted(staging.iterdir())
    old = _our_files(out, [*claims, *(entry.name.replace("[", "[[]") for entry in entries)])
    new = {file.relative_to(staging).as_posix(): [_digest(file)] for file in _files_under(staging)}
    record = _read_record(out)
    # Both versions are on record during the swap, so a run killed here can be run again.
    _write_record(out, record | {name: record.get(name, []) + new[name] for name in new})
    for file in old:
        file.unlink()
        record.pop(file.relative_to(out).as_posix())
        for folder in file.relative_to(out).parents[:-1]:
            with suppress(OSError):
                (out / folder).rmdir()
    for entry in entries:
        _move(entry, out / entry.name)
    _write_record(out, record | new)


def _move(entry: Path, target: Path) -> None:
    if entry.is_dir() and target.is_dir():
        for child in entry.iterdir():
            _move(child, target / child.name)
    else:
        entry.replace(target)


def _remove_if_unused(work: Path, created: list[Path]) -> None:
    """A command that failed leaves no folder of its own making, unless it holds kept stages."""
    with suppress(OSError):
        if work in created and {file.name for file in work.iterdir()} <= {"lock", ".gitignore"}:
            shutil.rmtree(work)
            for folder in created[1:]:
                folder.rmdir()
