"""Cursor recordings, interfaces and game protocols as files."""
