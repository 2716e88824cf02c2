"""Which of a score's many parts get a line of their own, and which share one."""

from collections.abc import Sequence
from itertools import accumulate, chain

import numpy as np

from whyrec.explain.languages import messages
from whyrec.explain.results import Reason
from whyrec.explain.wording import Wording
from whyrec.models.base import Contributions, Part

# A drag on the score is worth its own line if it is this large beside the greatest part.
NOTABLE_DRAG = 0.5
NEGLIGIBLE = 0.03
# What the caller asked for is always accounted for by name.
REQUESTED = frozenset({"disliked_item", "cares_about", "avoids", "wanted_attribute"})
_OTHER = Part("other")


def reasons_for(
    items: Sequence[int],
    scores: Sequence[float],
    contributions: Contributions,
    wording: Wording,
    count: int,
) -> list[list[Reason]]:
    """For each item: its greatest parts, what was asked for, any notable drag, and the rest.

    A long history makes many small parts of one kind. After the first few, they share a line.
    """
    parts, values = contributions
    rows, leaders = np.arange(len(items))[:, None], np.argsort(-values, axis=1)[:, : count - 1]
    leading = np.maximum(values[rows, leaders], 0)
    rest = values.copy()
    rest[rows, leaders] -= leading

    lines = _lines(parts)
    starts = [0, *accumulate(map(len, lines))]
    rest = rest[:, list(chain.from_iterable(lines))]
    line_totals = np.add.reduceat(rest, starts[:-1], axis=1)
    line_orders = np.argsort(-line_totals, axis=1, kind="stable")
    requested = [line for line, columns in enumerate(lines) if parts[columns[0]].kind in REQUESTED]

    explained = []
    # Plain lists from here on, since an array is slow to read one number at a time.
    each_item = (table.tolist() for table in (leaders, leading, line_totals, line_orders))
    for row, (columns, top, totals, order) in enumerate(zip(*each_item, strict=True)):
        item, greatest = items[row], max(top[0], totals[order[0]])
        floor = NEGLIGIBLE * greatest
        reasons = []
        # This ends as what the other parts really add up to, so a model that misreports shows it.
        other = sum(top) + sum(totals)
        for column, value in zip(columns, top, strict=True):
            if value > floor:
                reasons.append(wording.reason(parts[column], value, item))
                other -= value

        chosen = [line for line in order[: count - 1] if totals[line] > floor]
        if requested:
            felt = [line for line in requested if abs(totals[line]) > floor and line not in chosen]
            chosen += felt[:count]
        if -totals[order[-1]] > NOTABLE_DRAG * greatest and order[-1] not in chosen:
            chosen.append(order[-1])
        for line in chosen:
            column, total, several = lines[line][0], totals[line], False
            if len(lines[line]) > 1:
                shares = rest[row, starts[line] : starts[line + 1]].tolist()
                column = lines[line][shares.index(max(shares) if total > 0 else min(shares))]
                several = len(shares) - shares.count(0) > 1
            reasons.append(wording.reason(parts[column], total, item, several))
            other -= total

        if abs(other) > 1e-6 * abs(scores[row]) or not reasons:
            reasons.append(wording.reason(_OTHER, other, item))
        explained.append(reasons)
    return explained


def _lines(parts: Sequence[Part]) -> list[list[int]]:
    """The columns that each line sums: those of a kind that can be worded together, or one."""
    lines: dict[str | int, list[int]] = {}
    together = messages("en")["together"]
    for column, part in enumerate(parts):
        lines.setdefault(part.kind if part.kind in together else column, []).append(column)
    return list(lines.values())
