"""Novel views of a replay: stereo, Gaussian splats, and folders of images."""
