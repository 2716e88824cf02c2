"""Finding the strongest few of many values, inside a compiled loop."""

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray


@register_jitable
def strongest_places(sizes: NDArray[np.float32], count: int, places: NDArray[np.uint32]) -> int:
    """Write the places of the `count` greatest sizes above 0, in order, and say how many there are.

    `places` is longer than `sizes`. Ties go to the earlier place.
    """
    # Bisection on the bits, which order as the floats do. Counting has no branch to mispredict,
    # so this is several times quicker than quickselect.
    bits = sizes.view(np.int32)
    floor, ceiling, above = np.int32(1), np.int32(0x7F800000), 0
    while len(bits) > count and ceiling - floor > 1:
        middle, reaching = np.int32(floor + (ceiling - floor) // 2), np.int32(0)
        for i in range(len(bits)):
            reaching = np.int32(reaching + (bits[i] >= middle))
        if reaching < count:
            ceiling, above = middle, int(reaching)
            continue
        floor = middle
        if reaching == count:
            break
    found = 0
    for i in range(len(bits)):
        places[np.uint64(found)] = i
        found += 1 if bits[i] >= floor else 0
    if found <= count:
        return found
    ties, kept = count - above, 0
    for place in places[:found]:
        places[np.uint64(kept)] = place
        tied = 1 if bits[place] == floor else 0
        kept += 1 - tied + (tied if ties > 0 else 0)
        ties -= tied
    return kept
