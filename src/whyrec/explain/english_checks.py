"""Second opinions on the tagger's English verdicts, from the plain words of their sentences.

The tagger's `relevance` is above 0.98 for nearly every verdict that it is sure of, right or wrong,
so it cannot take their place. They decide what is quoted, and the tagger decides what is counted.
Each takes text in lower case.
"""

import polars as pl

_DENIAL = r"(?:n['’]t|\b(?:not|no|never|nothing|without|cannot|barely|hardly|dont|doesnt|didnt))\b"
# The beginnings of words that find fault with most kinds of product.
_FAULT = r"""\b(?:too\ \w|a\ bit|a\ little|wish|bad|poor|weak|cheap|slow|terribl|awful|flims|boring
    |broke|break|lack|annoy|disappoint|frustrat|problem|fail|difficult|hard\b|useless|wors[te]
    |horribl|wrong|expensive|price?y|overpriced|issue|hate|confus|clunk|repetit|stop|leak|crack
    |tedious|unfortunately|sadly|waste|junk|defect|uncomfortable|return|crash|bug|dull|bland
    |nois[ey]|loose|fell|died|dies|dead|complain|downside|drawback|flaw(?:s|ed)?\b|mediocre|ugly
    |suck|stuck|tore|rip(?:s|ped)\b|thin\b|irritat|awkward|pain\b|unreliab|unusab|impossible
    |missing|freez|rust|peel|scratch|drain|snapped|jam(?:s|med)\b|wobbl|rattl|overheat|shr[aui]nk
    |fade[sd]|stink|itch|soaked|tinny|muddy|glitch|lag(?:s|gy)?\b|mess\b|shallow|rude
    |[0-4]/10)|[👎🙁😕😞😡😠❌]"""
_APPROVAL = r"""\b(?:good|great|nice|excellent|amazing|awesome|perfect|fantastic|wonderful|best
    |well\b|fine\b|decent|superb|outstanding|brilliant|lov|liked?\ (?:the|it|this)|cool|solid
    |incredibl|enjoy|recommend|happy|pleas|satisf|impress|favou?rite|beautiful|gorgeous|fun\b|easy
    |easily|worth|sturdy|durable|reliable|comfortabl|interesting|smooth|clear|fast|quick|accurate
    |afford|bargain|reasonabl|charming|delicious|tasty|helpful|useful|informative|engaging
    |bright|rich|warm|soft|crisp|sharp|strong|stable|quiet|light(?:weight)?\b|compact|handy|cute
    |rugged|stunning|terrific|fabulous|unique|clever|funny|addict|intuitive|inexpensive
    |polished|dry\b|can['’]?t\ beat|does\ the\ job|held\ up|holds\ up|cosy|cozy|comfy
    |roomy|spacious|responsive|high\ quality|(?:[89]|10)/10)|[👍👌🙂😀😊😍❤💯✅]"""
_COMPARISON = r"""\b(?:than|unlike|compared|previous(?:ly)?|others?|another|old|older|used\ to
    |instead\ of|the\ rest|cheaper|(?:more|less|most)\ (?:expensive|costly)|replac\w+
    |i\ (?:had|owned)\ (?:an?|the)|my\ (?:last|first)
    |(?:expensive|cheap)\ (?:ones?|brands?|models?))\b"""
_SUPPOSITION = r"""\b(?:if|unless|might|may|maybe|perhaps|expect\w*|wanted|looking\ for|reviews?
    |reviewers?|worried|afraid|thought|hop(?:ed?|ing)|supposed(?:ly)?|heard|tired\ of|suspect
    |want\ to|guess|don['’]?t\ know|not\ sure\ (?:if|whether))\b"""


def _has(text: pl.Expr, pattern: str) -> pl.Expr:
    # Unicode's word boundaries would make the search several times slower.
    in_ascii = pattern.replace(r"\b", r"(?-u:\b)").replace(r"\w", "[a-z]")
    return text.str.contains(f"(?x){in_ascii}")


def finds_fault(text: pl.Expr) -> pl.Expr:
    return _has(text, _FAULT)


def approves(text: pl.Expr) -> pl.Expr:
    return _has(text, _APPROVAL)


def denies(text: pl.Expr) -> pl.Expr:
    return _has(text, _DENIAL)


def denies_fault(text: pl.Expr) -> pl.Expr:
    """As "no problems so far" does."""
    return _has(text, f"{_DENIAL}[^,.;]{{0,20}}{_FAULT}")


def compares(text: pl.Expr) -> pl.Expr:
    """Whether the verdict may be on another product."""
    return _has(text, _COMPARISON)


def supposes(text: pl.Expr) -> pl.Expr:
    """Whether the verdict may be a hope, a fear or hearsay."""
    return _has(text, _SUPPOSITION)
