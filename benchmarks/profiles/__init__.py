"""The shipped profiles, which give each study its size."""
