"""What every layer uses: errors, files, settings, identities, users' code, parallel jobs and compilation."""
