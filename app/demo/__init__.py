"""`zmark demo`: the whole product, on pictures that it paints itself."""
