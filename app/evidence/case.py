"""A signed document, in each of the forms in which it is handed over."""

import base64
import io
import json
import re
import zipfile
from collections.abc import Iterable, Iterator
from itertools import chain

from app.accounts.tables import Account
from app.audits import spreadsheet
from app.audits.schemas import AuditImageView
from app.evidence import pdf, seals
from app.evidence.exhibits import Exhibits
from app.evidence.format import Document, SignedDocument
from app.ledger.canonical import canonical
from app.ledger.signatures import Signer
from app.registry import Registry

_UNSAFE_IN_NAMES = re.compile(r'[\x00-\x1f\x7f\\/:*?"<>|\u202a-\u202e\u2066-\u2069]|[. ]$')
_NAME_BYTES = 120
_README = f"""\
{seals.PDF}    the certificate or report, to read
{seals.DOCUMENT}   the same, signed, with its proofs
suspects/       the images examined, as they were sent
works/          the works shown: originals if their owner made this export, and otherwise previews
proofs/         the log's signed checkpoints, and any RFC 3161 timestamps of them
{seals.SEAL}       the SHA-256 of every other file, signed

To check it all, get the registry's keys from the registry itself (/v1/log/keys), and run:

    zmark check THIS.zip --public-key keys.json

This zip holds no key: one that came with it would prove nothing.
"""


class Case:
    def __init__(self, registry: Registry, reader: Account, document: Document, signer: Signer) -> None:
        self.document = document
        self.name = f"{'certificate' if document.kind == 'certificate' else 'report'}-{document.subject_id}"
        self._registry, self._signer = registry, signer
        self._exhibits = Exhibits(registry, reader)

    def json(self) -> bytes:
        signed = SignedDocument(document=self.document, signature=self._signer.sign(self.document))
        return json.dumps(signed.model_dump(mode="json"), indent=1, ensure_ascii=False).encode() + b"\n"

    def pdf(self) -> bytes:
        # It decodes suspects, as an examination does.
        with self._registry.examinations.slot():
            return seals.seal_pdf(self._signer, pdf.render(self.document, self.json(), self._exhibits))

    def zip(self) -> Iterator[bytes]:
        """Whatever can be refused is done before the first chunk. Only one image is in memory at a time."""
        written = {"README.txt": _README.encode(), seals.PDF: self.pdf(), seals.DOCUMENT: self.json()}
        written |= self._tables() | self._proofs()
        stored = dict(self._pictures())
        pictures = ((name, self._registry.files.get(digest)) for name, digest in stored.items())
        return self._zipped(chain(written.items(), pictures))

    def _tables(self) -> dict[str, bytes]:
        images = self.document.result["images"] if self.document.kind == "audit" and self.document.result else None
        return {"images.csv": spreadsheet.render(map(AuditImageView.model_validate, images))} if images else {}

    def _proofs(self) -> dict[str, bytes]:
        log = self.document.log
        files = {f"proofs/checkpoint-{log.checkpoint.checkpoint.size}.json": canonical(log.checkpoint)}
        for entry in log.entries:
            files[f"proofs/record-{entry.position}.json"] = canonical(entry.record)
        for stamp in log.timestamps:
            stem = f"proofs/checkpoint-{stamp.checkpoint.checkpoint.size}"
            files |= {f"{stem}.json": canonical(stamp.checkpoint), f"{stem}.tsr": base64.b64decode(stamp.response)}
        return files

    def _pictures(self) -> Iterator[tuple[str, str]]:
        if result := self.document.result:
            for number, image in enumerate(result.get("images", [result]), 1):
                if image["sha256"]:
                    yield f"suspects/{_member_name(number, image['filename'])}", image["sha256"]
        for unit in self.document.units:
            for number, shown in enumerate(unit.works, 1):
                filename, digest = self._exhibits.file_of(unit, shown)
                yield f"works/{unit.id}/{_member_name(number, filename)}", digest

    def _zipped(self, files: Iterable[tuple[str, bytes]]) -> Iterator[bytes]:
        sealed, outlet = {}, _Outlet()
        with zipfile.ZipFile(outlet, "w") as archive:

            def add(name: str, data: bytes) -> None:
                member = zipfile.ZipInfo(name, self.document.issued_at.timetuple()[:6])
                member.external_attr = 0o644 << 16
                archive.writestr(member, data, zipfile.ZIP_DEFLATED, compresslevel=1)

            for name, data in files:
                add(name, data)
                sealed[name] = seals.describe(data)
                yield outlet.drain()
            add(seals.SEAL, seals.sign(self._signer, sealed))
        yield outlet.drain()


class _Outlet(io.RawIOBase):
    """A file that cannot seek, so that `zipfile` never goes back to what has been sent."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._chunks.append(bytes(data))
        return len(data)

    def drain(self) -> bytes:
        chunks, self._chunks = self._chunks, []
        return b"".join(chunks)


def _member_name(number: int, filename: str) -> str:
    """It unpacks on any system, and beside any other. A long name keeps its end, which has the suffix."""
    name = _UNSAFE_IN_NAMES.sub("_", filename.rpartition("/")[2])
    return f"{number:04} {name.encode()[-_NAME_BYTES:].decode(errors='ignore')}"
