"""MuSe: a video-action model that gains force sensing after pretraining."""
