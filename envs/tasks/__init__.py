"""Task families, each with its scene, score and scripted policies.

Unless it says otherwise, a value is in SI units and in the robot's base frame: x points away from the base, y to its
left and z up, from the table's top. The TCP is the tool centre point, between the fingers. A step is 50 ms.
"""
