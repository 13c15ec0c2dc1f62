"""Lv et al. 2012. `method` is the entry; see `papers` for what it may import."""
