"""The steps of --raise-to-affine."""
