"""Each section measures one thing on the bench, and hands back its tables."""

from benchmarks.accuracy.sections import (
    ablations,
    acceptance,
    attacks,
    audits,
    calibration,
    copies,
    paper,
    peers,
    unfamiliar,
)

SECTIONS = {
    "acceptance": acceptance.measure,
    "peers": peers.measure,
    "paper": paper.measure,
    "audits": audits.measure,
    "copies": copies.measure,
    "calibration": calibration.measure,
    "unfamiliar": unfamiliar.measure,
    "attacks": attacks.measure,
    "ablations": ablations.measure,
}
