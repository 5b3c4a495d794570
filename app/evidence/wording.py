"""The sentences that only documents need. Those about a finding are in `app.verifications.wording`."""

from datetime import UTC, date, datetime, timedelta

from app.evidence.format import OWN_WORD, ProvedEntry, ProvedTimestamp, ShownUnit
from app.phrases import counted
from app.units.tables import UnitState

_PROMPT = timedelta(minutes=5)
_STATES = {
    UnitState.ACTIVE: "It is active.",
    UnitState.QUEUED: "Its latest version is waiting to be computed.",
    UnitState.RUNNING: "Its latest version is being computed.",
    UnitState.HELD: "Its latest version is held for review, because it resembles too many other artists.",
    UnitState.CONTESTED: "It is contested: another owner registered some of the same pictures earlier.",
    UnitState.FAILED: "Its latest version could not be computed, or was not admitted.",
    UnitState.WITHDRAWN: "It has been withdrawn.",
}

NOT_FRESH = "The error rate to quote is that of the earlier, wider search. This one's overstates the evidence."
CERTIFICATE_LIMITS = (
    "Registration shows that the account held these files at that time. It does not prove who made them or owns them.",
    "The registry has not checked the account's name, or any declaration of an earlier publication.",
    "A style alone is seldom protected by law.",
    "This certificate describes the unit as it stood when issued. A unit can later be withdrawn or lose a dispute.",
)


def day(when: date | str) -> str:
    when = datetime.fromisoformat(when) if isinstance(when, str) else when
    return f"{when.day} {when:%B %Y}"


def moment(when: datetime | str) -> str:
    when = (datetime.fromisoformat(when) if isinstance(when, str) else when).astimezone(UTC)
    return f"{day(when)}, {when:%H:%M:%S} UTC"


def certify(unit: ShownUnit, *, grown: bool) -> list[str]:
    later = ", not all of which it had then" if grown else ""
    return [
        f"The account “{unit.owner_name}” registered the {unit.kind} “{unit.title}” on {day(unit.created_at)}. "
        f"It holds {counted(unit.work_count, 'work')}{later}.",
        standing(unit),
    ]


def standing(unit: ShownUnit) -> str:
    sentences = [_STATES[UnitState(unit.state)]]
    sentences.append(
        f"Searches include its version {unit.served_version}." if unit.served_version else "No search includes it."
    )
    if unit.disputed and unit.state != UnitState.CONTESTED:
        sentences.append("Another owner disputes it, and a ruling is awaited.")
    return " ".join(sentences)


def timing(entry: ProvedEntry, stamp: ProvedTimestamp | None) -> list[str]:
    facts, logged_at = entry.record["facts"], datetime.fromisoformat(entry.record["logged_at"])
    sentences = [f"The record entered the registry's public log on {moment(logged_at)}, as entry {entry.position:,}."]
    made_at = facts["result"]["finished_at"] if "result" in facts else facts["created_at"]
    if logged_at - datetime.fromisoformat(made_at) > _PROMPT:
        sentences.append("That was after the event itself, so the log does not bear out the earlier dates.")
    if stamp is None:
        return [*sentences, OWN_WORD]
    return [
        *sentences,
        f"The timestamping authority “{stamp.authority}” attests that it existed by {moment(stamp.time)}. "
        "Any earlier time is the registry's own word.",
    ]
