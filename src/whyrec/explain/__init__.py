"""Score contributions to reasons, and mentions to quotes."""
