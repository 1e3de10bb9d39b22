"""Plays one scenario on two builds, and tells whether they decide alike.

`trial` plays one build once. `difference` tells a real difference from chance, and `render` explains it.
"""
