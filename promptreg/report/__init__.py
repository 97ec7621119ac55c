"""Result to text, one module per format."""
