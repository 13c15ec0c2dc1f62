"""Fits the default method's scorer: `python -m training`. It is not shipped, and needs PyTorch."""
