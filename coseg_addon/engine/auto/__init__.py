"""The default method: cues, the fitted scorer and its weights. It imports `labelling` and below."""
