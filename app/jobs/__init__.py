"""Background jobs. The table is the truth; a broker only carries hints."""
