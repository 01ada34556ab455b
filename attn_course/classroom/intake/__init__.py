"""Taking in a download: whose work each file is, and when it was handed in."""
