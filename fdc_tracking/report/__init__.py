"""All that is said and shown of a curve, a comparison or a pool."""
