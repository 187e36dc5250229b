"""Everything that enlarges a layer, behind one protocol."""
