"""What each vendor's exports call their columns."""
