"""Named families of descriptors for each patch, and the analysed `Shape`. It imports `geometry`."""
