"""The SAGCN and ASKAT papers' studies, and the controls that they lack, on any corpus."""

from whyrec.evaluation.studies.designs import chosen
from whyrec.evaluation.studies.running import Findings, study

__all__ = ["Findings", "chosen", "study"]
