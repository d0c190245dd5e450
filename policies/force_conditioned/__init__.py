"""Policies that predict a reference pose and a reference wrench, with a diffusion, an ACT or a flow-matching head."""
