"""From a tracked tool to force-labelled episodes: pose files, frames, and replay on the arm."""
