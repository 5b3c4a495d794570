"""The frozen encoder: pictures in, token statistics out."""
