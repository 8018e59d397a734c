"""Reaching protocols as files."""
