"""VT-MUSE: a frozen memory of sight and touch, and the action-chunking policies that read it or do without."""
