"""The SAGCN and ASKAT papers' studies, and any other models, fitted with several seeds."""

from whyrec.evaluation.studies.designs import chosen
from whyrec.evaluation.studies.findings import Findings
from whyrec.evaluation.studies.running import study

__all__ = ["Findings", "chosen", "study"]
