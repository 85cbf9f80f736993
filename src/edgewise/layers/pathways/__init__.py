"""What runs through the layers: loci, paths, hotspots, total effects and directions."""
