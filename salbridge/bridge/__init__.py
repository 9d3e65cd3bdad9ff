"""The protocol: messages, geometry, clocks, the client and the server."""
