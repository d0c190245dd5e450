"""Task families, each with its scene, score and scripted policies."""
