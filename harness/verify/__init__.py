"""Whether a change does what it should: between two builds, on each release branch, or somewhere in history."""
