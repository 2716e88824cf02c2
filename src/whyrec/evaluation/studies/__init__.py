"""The SAGCN and ASKAT papers' studies, and any other models, fitted with several seeds."""

from whyrec.evaluation.studies.designs import select_designs
from whyrec.evaluation.studies.results import StudyResults
from whyrec.evaluation.studies.running import study

__all__ = ["StudyResults", "select_designs", "study"]
