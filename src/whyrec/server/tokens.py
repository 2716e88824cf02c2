"""Customer tokens: JSON Web Tokens with which a shop's back end vouches for a customer."""

import time

import jwt

from whyrec.data.identity import customer_id
from whyrec.data.limits import ID_CHARACTERS
from whyrec.errors import InputError

AUDIENCE = "whyrec"
LONGEST_SECONDS = 3_600
SECRET_CHARACTERS = 32
_ALGORITHM = "HS256"
_CLOCK_SKEW_SECONDS = 60


def customer_token(user: str | int, secret: str, seconds: int = LONGEST_SECONDS) -> str:
    """A token that lets one customer's browser ask for their own lists, for so many seconds.

    `secret` is the server's `WHYREC_SIGNING_SECRET`, which no browser may ever see.
    """
    check_secret(secret)
    if not 0 < seconds <= LONGEST_SECONDS:
        raise InputError(f"A customer token lasts from 1 to {LONGEST_SECONDS:,} seconds.")
    if not isinstance(user, str | int) or not _is_id(str(user)):
        raise InputError("A customer token needs the customer's id. A visitor needs no token.")
    claims = {"sub": str(user), "aud": AUDIENCE, "exp": int(time.time()) + seconds}
    return jwt.encode(claims, secret, _ALGORITHM)


def customer_in(token: bytes, secret: str) -> str:
    """The customer that a valid token names."""
    # Only `exp` limits a token's life, so a back end whose clock is ahead may set `iat` freely.
    try:
        claims = jwt.decode(
            token,
            secret,
            [_ALGORITHM],
            audience=AUDIENCE,
            options={"require": ["exp", "sub"], "verify_iat": False},
        )
    except jwt.InvalidTokenError as error:
        raise InputError(f"The customer token is not valid: {error}.") from None
    if int(claims["exp"]) > time.time() + LONGEST_SECONDS + _CLOCK_SKEW_SECONDS:
        raise InputError(f"A customer token must expire within {LONGEST_SECONDS:,} seconds.")
    if not _is_id(claims["sub"]):
        raise InputError("The customer token's `sub` is not a customer's id.")
    return customer_id(claims["sub"])


def check_secret(secret: str) -> None:
    if len(secret) < SECRET_CHARACTERS:
        raise InputError(
            f"The signing secret needs at least {SECRET_CHARACTERS} characters. "
            "Make one with: openssl rand -hex 32"
        )


def _is_id(user: str) -> bool:
    return bool(user.strip()) and len(user) <= ID_CHARACTERS
