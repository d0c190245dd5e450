"""A simulated task behind the devices' own protocols, on 127.0.0.1."""
