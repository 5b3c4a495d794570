"""Every constant of the method, with its reason. Each was chosen on artists held out of the fitting corpus."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Config:
    generation: int = 1  # raise it when a change of code alters what a stored artefact means

    # Fitting
    style_dimensions: int = 640
    content_dimensions: int = 256
    ridge: float = 4.0
    folds: int = 3

    # Scoring
    neighbours: int = 30  # how many of the nearest cohort members measure how crowded a place is
    suspect_crowding: float = 1.0
    centre_crowding: float = 0.0

    # Proxies
    gpu_proxies: int = 100
    cpu_proxies: int = 20
    recipes: tuple[str, ...] = ("reframe", "rescan")

    # Domain training
    max_manners: int = 6
    works_per_manner: int = 4
    steps: int = 30
    learning_rate: float = 0.5
    momentum: float = 0.9  # m
    temperature: float = 0.07  # tau
    margin: float = 1.0  # c
    exclusivity: float = 0.1  # beta
    central_cosine: float = 0.5  # chi
    proxy_weight: float = 0.5
    dynamic_split: bool = True

    # Verdicts
    match_rate: float = 0.01
    lead_rate: float = 0.2
    clear_lead: float = 0.03
    broad_rate: float = 0.1

    # Copies
    shortlist: int = 3
    shortlist_cosine: float = 0.3
    copy_rate: float = 1e-4


CONFIG = Config()
