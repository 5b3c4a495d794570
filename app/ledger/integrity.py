"""The operator's check of the whole log."""

import json
from collections.abc import Iterator

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.ledger import merkle, signatures, timestamps, tree
from app.ledger.events import Event
from app.ledger.merkle import HASH_BYTES
from app.ledger.schemas import SignedCheckpoint
from app.ledger.tables import Entry, SigningKey, StoredCheckpoint
from app.registry import Registry

_STREAMED = {"yield_per": 500}


def faults(registry: Registry) -> Iterator[str]:
    """Hash every record and node again, and check every checkpoint. A sound log yields nothing."""
    with registry.db.read() as session:
        keys = {key.id: key.public_key for key in session.scalars(select(SigningKey))}
        stored = session.scalars(select(StoredCheckpoint).order_by(StoredCheckpoint.size), execution_options=_STREAMED)
        due = next(stored, None)
        erased = _erased_positions(session)
        columns = select(Entry.position, Entry.hashes, Entry.subject_id, Entry.record).order_by(Entry.position)
        peaks: list[bytes] = []  # the hashes of the perfect subtrees so far

        entries = session.execute(columns, execution_options=_STREAMED)
        for position, (found, hashes, subject_id, record) in enumerate(entries):
            if found != position:
                yield f"Log entry {position} is missing."
                return
            if record is None:
                if position not in erased:
                    yield f"Log entry {position} has lost its record, and no erasure accounts for it."
            elif merkle.leaf_hash(record) != hashes[:HASH_BYTES]:
                yield f"The record of log entry {position} has been changed."
            elif json.loads(record)["subject_id"] != subject_id:
                yield f"Log entry {position} is filed under the wrong subject."

            rebuilt = tree.grown(hashes[:HASH_BYTES], [peaks.pop() for _ in merkle.completed_by(position)])
            if rebuilt != hashes:
                yield f"The tree's hashes at log entry {position} do not follow from the entries."
            peaks.append(rebuilt[-HASH_BYTES:])

            if due and due.size == position + 1:
                yield from _checkpoint_faults(due, merkle.root(peaks), keys)
                due = next(stored, None)
        if due:
            yield f"The log ends before its checkpoint of {due.size} entries."


def _erased_positions(session: Session) -> set[int]:
    positions = set()
    for record in session.scalars(select(Entry.record).where(Entry.event == Event.ERASURE)):
        try:
            positions.update(json.loads(record or b"")["facts"]["positions"])
        except ValueError, KeyError:  # the walk reports a damaged record
            continue
    return positions


def _checkpoint_faults(stored: StoredCheckpoint, root: bytes, keys: dict[str, str]) -> Iterator[str]:
    try:
        signed = SignedCheckpoint.model_validate_json(stored.signed)
        if stored.timestamp_token:
            timestamps.describe(stored.timestamp_token, stored.signed)
    except ValueError:
        yield f"The checkpoint of {stored.size} entries, or its timestamp, is damaged."
        return
    key = keys.get(signed.checkpoint.key_id)
    if not key or not signatures.is_signed_by(signatures.public_key(key), dict(signed.checkpoint), signed.signature):
        yield f"The checkpoint of {stored.size} entries is not signed by a key of this registry."
    if (signed.checkpoint.size, signed.checkpoint.root) != (stored.size, root.hex()):
        yield f"The first {stored.size} entries are not those that were signed: the log has been rewritten."
