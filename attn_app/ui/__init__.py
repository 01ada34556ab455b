"""What every page is made of: its frame, controls, figures, text and link state."""
