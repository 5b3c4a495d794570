"""The method: from pictures to findings. It knows nothing of the service."""
