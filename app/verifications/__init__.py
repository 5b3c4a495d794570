"""Verifications and claims: one suspect against the registered units."""
