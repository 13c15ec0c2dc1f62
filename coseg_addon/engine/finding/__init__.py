"""Parts with no annotation, from a fitted likeness of patches. It imports `auto` and below."""
