"""Measurements of Zmark. They are not part of the wheel."""
