"""Using the parts in the scene: selecting, converting, cutting and separating them.

It imports `read` and below.
"""
