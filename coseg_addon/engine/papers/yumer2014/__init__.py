"""Yumer et al. 2014. `method` is the entry; see `papers` for what it may import."""
