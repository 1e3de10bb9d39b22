"""Looks among generated clusters for one on which a build is wrong, or on which two builds differ.

`scenes` generates them from `themes`, `examiner` plays and judges one, `shrinking` makes a finding small,
and `search` runs it all.
"""
