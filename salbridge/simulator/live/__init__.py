"""A person in the street: at a desk, or in a headset. It needs the `xr` extra."""
