"""The unrolled solver's forward and backward passes on a CPU, as one PyTorch operation."""
