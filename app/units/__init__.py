"""Units: what one watermark protects, with its works and its computed versions."""
