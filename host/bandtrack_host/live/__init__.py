"""The live page: a session that tracks, and a server that shows it and takes orders."""
