"""Comparisons, tuning and reports, through the same `Recommender` that users get."""

from whyrec.evaluation.comparing import evaluate, evaluate_on
from whyrec.evaluation.entrants import Case, Entrant, Scorer
from whyrec.evaluation.holdout import Holdout
from whyrec.evaluation.outside_lists import OutsideLists
from whyrec.evaluation.report import Evaluation
from whyrec.evaluation.results import Result
from whyrec.evaluation.splitting import Split, split
from whyrec.evaluation.tuning import Tuning, tune

__all__ = [
    "Case",
    "Entrant",
    "Evaluation",
    "Holdout",
    "OutsideLists",
    "Result",
    "Scorer",
    "Split",
    "Tuning",
    "evaluate",
    "evaluate_on",
    "split",
    "tune",
]
