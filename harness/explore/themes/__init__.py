"""Each theme draws clusters in which one part of an autoscaler has something to decide.

A scene that mixed everything at random would mostly test nothing, because one obstacle hides all the others.
"""
