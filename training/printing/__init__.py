"""Generated print: lettering, the motifs made of it, their layout, and shapes that carry them."""
