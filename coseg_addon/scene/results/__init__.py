"""Parts on faces, and how they are shown. It imports `storage`."""
