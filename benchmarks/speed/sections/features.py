"""Each feature through each interface that has it, in the large registry: once on a small input, once on a large."""

import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from app.demo.painter import MANNERS
from benchmarks.speed.people import IDENTIFIER, Cast, Person, parts, zmark
from benchmarks.speed.pictures import MEGAPIXEL, PHOTOGRAPH, SMALL, Size
from benchmarks.speed.report import Results, Table, duration, timed
from benchmarks.speed.stage import MANNER, Stage

_Way = Callable[[], object] | None
_Feature = tuple[str, _Way, _Way, _Way]  # its name, then through REST, a page and the command line


@dataclass(frozen=True)
class _Input:
    works: int
    suspect: Size
    outputs: int


_INPUTS = (_Input(2, MEGAPIXEL, 5), _Input(20, PHOTOGRAPH, 50))


def run(stage: Stage) -> Results:
    stage.large.cast.regulator.audit(stage.pictures.files(1, SMALL))  # the worker loads the encoder and the units
    cast, rows = stage.large.cast, dict[str, list[list[str]]]()
    for size in _INPUTS:
        features = (_registering, _verifying, _auditing, _documents)
        for feature in features:
            _time(feature(stage, cast, size), rows)
    _time(_changes(cast), rows)
    yield Table(
        ("feature, small / large input", "REST", "page", "command line"),
        [(name, *(" / ".join(filter(None, way)) for way in zip(*sizes, strict=True))) for name, sizes in rows.items()],
    )


def _time(features: Iterator[_Feature], rows: dict[str, list[list[str]]]) -> None:
    for name, *ways in features:
        rows.setdefault(name, []).append([duration(timed(way)) if way else "" for way in ways])


def _registering(stage: Stage, cast: Cast, size: _Input) -> Iterator[_Feature]:
    artist = cast.artist
    works, more = (stage.pictures.files(size.works, manner=MANNERS[-1]) for _ in range(2))

    def from_a_page() -> None:
        fields = {"title": "Paintings", "idempotency_key": secrets.token_hex(16)}
        artist.finished(
            artist.send("POST", "/units", data=fields, files=parts("works", works)).headers["HX-Replace-Url"]
        )

    yield "register", partial(artist.register, works), from_a_page, partial(artist.command, "register", works[0].parent)

    def add(prefix: str, unit: str) -> None:
        artist.send("POST", f"{prefix}/units/{unit}/works", files=parts("works", more))
        artist.finished(f"/units/{unit}")

    one, another = _newest(artist, "units", 2)
    yield "add as many works again", partial(add, "/v1", one), partial(add, "", another), None
    yield "compare two folders", None, None, partial(zmark, "compare", works[0].parent, more[0].parent)


def _verifying(stage: Stage, cast: Cast, size: _Input) -> Iterator[_Feature]:
    artist, regulator = cast.artist, cast.regulator
    first, second, third = stage.pictures.files(3, size.suspect, MANNER)
    from_a_page = partial(regulator.send, "POST", "/cases", files=parts("image", [second]))
    yield "verify", partial(regulator.verify, first), from_a_page, partial(regulator.command, "verify", third)
    [case] = _newest(regulator, "verifications")
    paths = f"/v1/verifications/{case}", f"/cases/{case}"
    yield "show the suspect", *_both(regulator, "GET", paths, "/image"), None
    yield "verify again", *_both(regulator, "POST", paths, "/rerun"), partial(regulator.command, "rerun", case)

    paths = f"/v1/units/{cast.unit}/claims", f"/units/{cast.unit}/claim"
    ways = _both(artist, "POST", paths, data={"identifier": IDENTIFIER}, files=parts("image", [first]))
    yield "claim", *ways, partial(artist.command, "claim", cast.unit, first)


def _auditing(stage: Stage, cast: Cast, size: _Input) -> Iterator[_Feature]:
    regulator = cast.regulator
    first, second, third = (stage.pictures.files(size.outputs, SMALL, MANNER) for _ in range(3))

    def from_a_page() -> None:
        regulator.finished(regulator.send("POST", "/audits", files=parts("images", second)).url.path)

    yield "screen", None, None, partial(regulator.command, "audit", "--screening", first[0].parent)
    yield "audit", partial(regulator.audit, first), from_a_page, partial(regulator.command, "audit", third[0].parent)


def _documents(stage: Stage, cast: Cast, _size: _Input) -> Iterator[_Feature]:
    """Of the unit, the verification and the audit that were just made from inputs of that size."""
    artist, regulator, file = cast.artist, cast.regulator, stage.folder / f"{secrets.token_hex(4)}.pdf"
    [unit], [case], [audit] = (
        _newest(artist, "units"),
        _newest(regulator, "verifications"),
        _newest(regulator, "audits"),
    )
    pdf = {"format": "pdf"}

    def save(person: Person, command: str, subject: str) -> _Way:
        file.unlink(missing_ok=True)
        return partial(person.command, command, subject, "--output", file)

    ways = _both(artist, "GET", (f"/v1/units/{unit}", f"/units/{unit}"), "/certificate", params=pdf)
    yield "a certificate, as a PDF", *ways, save(artist, "certificate", unit)
    ways = _both(regulator, "GET", (f"/v1/verifications/{case}", f"/cases/{case}"), "/report", params=pdf)
    yield "a verification's report", *ways, save(regulator, "report", case)
    ways = _both(regulator, "GET", (f"/v1/audits/{audit}", f"/audits/{audit}"), "/report", params=pdf)
    yield "an audit's report", *ways, save(regulator, "report", audit)

    keys = Path(stage.folder, "keys.json")
    keys.write_text(artist.send("GET", "/v1/log/keys").text)
    from_a_page = partial(artist.send, "POST", "/check", files=parts("document", [file]))
    yield "check that report", None, from_a_page, partial(zmark, "check", file, "--public-key", keys)


def _changes(cast: Cast) -> Iterator[_Feature]:
    """Those whose input has no size."""
    artist, rival, admin = cast.artist, cast.rival, cast.admin
    units = _newest(artist, "units", 3)

    def ways(person: Person, method: str, path: str, page: str, ids: list[str], **fields: str) -> tuple[_Way, _Way]:
        return (
            partial(person.call, method, path.format(ids[0]), json=fields or None),
            partial(person.send, "POST", page.format(ids[1]), data=fields),
        )

    day, path = "2019-05-04", "/units/{}/publication"
    declared = ways(artist, "PUT", path, path, units, published_on=day, where="A gallery")
    yield "declare a publication", *declared, partial(artist.command, "declare", units[2], "--on", day, "--where", "X")
    marked = ways(artist, "PUT", "/matches/{}/mark", "/matches/{}/mark", [cast.match] * 2, mark="own")
    yield "mark a match", *marked, partial(artist.command, "mark", cast.match, "own")
    yield (
        "file a dispute",
        partial(rival.call, "POST", "/disputes", json={"unit_id": units[0], "statement": "Mine."}),
        partial(rival.send, "POST", "/disputes", data={"unit_id": units[1], "statement": "Mine."}),
        partial(rival.command, "disputes", "file", units[2], "Mine."),
    )
    disputes, path = _newest(rival, "disputes", 3), "/disputes/{}/ruling"
    ruled = ways(admin, "POST", path, path, disputes, decision="dismiss", reason="No proof.")
    yield "rule on it", *ruled, partial(admin.command, "disputes", "rule", disputes[2], "dismiss", "--reason", "None.")
    withdrawn = ways(artist, "DELETE", "/units/{}", "/units/{}/withdraw", units)
    yield "withdraw a unit", *withdrawn, partial(artist.command, "withdraw", units[2], "--yes")
    erased = ways(admin, "POST", "/units/{}/erasure", "/admin/units/{}/erase", units)
    yield "erase a unit", *erased, partial(admin.command, "erase", units[2], "--yes")


def _both(person: Person, method: str, paths: tuple[str, str], end: str = "", **options: object) -> tuple[_Way, _Way]:
    rest, page = (partial(person.send, method, path + end, **options) for path in paths)
    return rest, page


def _newest(person: Person, things: str, count: int = 1) -> list[str]:
    return [thing["id"] for thing in person.call("GET", f"/{things}?limit={count}")["items"]]
