"""The output folder and what goes into it. It imports `inputs` and below."""
