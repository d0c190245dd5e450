"""Draws what the cameras and the tactile gels see, without OpenGL."""
