"""From labelled faces to things: instances, their names, their joints, and closed solids.

It imports `labelling` and below, and needs no analysis of the shape.
"""
