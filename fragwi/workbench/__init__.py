"""The whole job in a browser: a local server over the library, for one folder of work."""
