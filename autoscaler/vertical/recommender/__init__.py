"""Turns usage into recommendations."""
