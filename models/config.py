"""The method's main constants, with their reasons. Those that were tuned were tuned on held-out fitting artists."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Config:
    generation: int = 1  # raise it when a change of code alters what a stored artefact means

    # Fitting the spaces
    head_dimensions: int = 1024  # principal axes that are whitened exactly: as many as fit in the package
    tail_dimensions: int = 3072  # the rest is sketched, not dropped: it holds what is peculiar to an unseen artist
    tail_weight: float = 0.4  # the tail is not whitened, and with more weight an unseen scanner looks like a manner
    content_dimensions: int = 512
    ridge: float = 2.0  # in mean within-artist variances: with less, the whitening trusts directions seen too seldom
    source_gap: float = 1.5  # how much more an artist's gap between sources counts than the gap between two works
    rescan_every: int = 5  # one picture in this many is encoded again as another scanner would have left it
    restore_every: int = 25  # and one in this many as a heavy filter would, which otherwise passes for a manner
    rescan_weight: float = 4.0  # costs about a point on clean images, and keeps the scanner out of the descriptor
    work_noise: float = 8.0  # a centre of this many works keeps half of an axis on which artists differ as usual
    least_difference: float = 0.7  # in those usual differences: unseen artists differ where the fitted ones don't
    folds: int = 3
    unseen_chances: int = 2  # style rates count this many more units: a lone unit has no rival to expose a scanner
    unseen_batch_chances: int = 5  # and a batch's more still: its themes cancel, and its scanner does not
    subject_caution: float = 10.0  # there are few subjects to calibrate on, so their rates are stated this much higher

    # Scoring
    neighbours: int = 5  # a school has few members in the cohort; more would average it away
    crowding: float = 0.7  # the share of a suspect's crowding that is taken off its cosines
    manner_allowance: float = 0.05  # times ln(manners): each manner is one more chance for an innocent picture

    # Pooling
    least_batch: int = 4  # fewer pictures have too few pairs to tell what they share
    least_coherence: float = 0.1  # a batch whose pictures are less alike than this has no manner to magnify
    batch_crowding: float = 1.0  # pooling sharpens a school's look as much as an artist's

    # Proxies
    gpu_proxies: int = 100  # the paper's N
    cpu_proxies: int = 20  # their whole gain is about a point, which doesn't pay for more passes on a CPU
    recipes: tuple[str, ...] = ("reframe",)  # the others show no gain
    proxy_weight: float = 0.5  # all the proxies together, against all the works

    # Domain training
    max_manners: int = 6
    works_per_manner: int = 4
    manner_shrinkage: float = 0.25  # a manner has few works, so it leans on the unit's mean
    steps: int = 20
    learning_rate: float = 0.3
    momentum: float = 0.8  # m: the paper's 0.999 would not move in 20 steps
    temperature: float = 0.07  # tau, as in the paper
    margin: float = 0.7  # c: at the paper's 1.0, between unit vectors, no boundary proxy ever pulls
    exclusivity: float = 0.02  # beta: the paper's 0.1 cost a point of recall
    central_cosine: float = 0.75  # chi: the cosine at which a unit vector is the margin away
    dynamic_split: bool = True

    # Verdicts. The rates are those of the hardest look-alikes, in the whole search.
    match_rate: float = 0.01  # half of what is promised, which leaves room for collections unlike the cohort
    lead_rate: float = 0.25
    rival_discount: float = 0.5  # a second unit that would match by itself suggests a shared school or scanner
    broad_rate: float = 0.02  # a unit that more of the cohort matches is held; no single artist's passed 0.5%

    # Copies
    shortlist: int = 5  # the search for a copy ends after this many works that are none
    shortlist_cosine: float = 0.25  # below every rotated, cropped, blurred or recoloured copy that was tried
    copy_rate: float = 1.3e-4  # for one pair: none of 23,712 hard pairs was confirmed, and this is the 95% bound


CONFIG = Config()
