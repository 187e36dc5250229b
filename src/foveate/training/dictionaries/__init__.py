"""Learning the exact solver's dictionaries."""
