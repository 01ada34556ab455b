"""How images, sound and proteins become tokens, and how to read the result."""
