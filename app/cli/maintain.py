"""Commands that look after a registry, straight on its database and files."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.operate import open_registry, settings_or_exit
from app.cli.output import AsJson, complain, print_json, say

if TYPE_CHECKING:
    from app.operations.backup import Manifest

_STYLES = {"ok": "", "warning": "yellow", "fault": "red"}


def migrate() -> None:
    """Create the registry, or bring its database up to this version."""
    import migrations

    open_registry()
    say(f"The database is at schema {migrations.history()[-1]}.")


def backup(folder: Annotated[Path, typer.Argument(help="A new folder.")]) -> None:
    """Copy the database, the files and the keys to a folder. The registry may be running."""
    from app.operations.backup import back_up

    manifest = back_up(open_registry(migrate=False), folder)
    say(f"Saved {manifest.rows:,} rows and {manifest.files:,} files in {folder}. It holds the secret: guard it.")
    _fail_if_incomplete(manifest)


def restore(folder: Annotated[Path, typer.Argument(help="From `zmark backup`.")]) -> None:
    """Fill an empty database and file store from a backup."""
    from app.operations import backup

    manifest = backup.restore(settings_or_exit(), folder)
    say(
        f"Restored {manifest.rows:,} rows and {manifest.files:,} files, as of {manifest.created_at:%Y-%m-%d %H:%M} UTC."
    )
    _fail_if_incomplete(manifest)


def _fail_if_incomplete(manifest: Manifest) -> None:
    if missing := manifest.missing_files:
        complain(
            f"{len(missing)} more were lost, damaged or being erased during the backup. Its backup.json lists them."
        )
        raise typer.Exit(1)


def doctor(as_json: AsJson = False) -> None:
    """Check the settings, the database, every file against its hash, and the log. Exits with 1 on a fault."""
    from app.operations.doctor import Status, examine

    findings = []
    for finding in examine():
        findings.append(finding)
        if not as_json:
            say(f"{finding.status:8} {finding.check:9} {finding.detail}", _STYLES[finding.status])
    if as_json:
        print_json([finding.model_dump() for finding in findings])
    if any(finding.status is Status.FAULT for finding in findings):
        raise typer.Exit(1)
