"""One module for each command, which exposes it as `command`."""
