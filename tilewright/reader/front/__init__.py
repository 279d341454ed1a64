"""From source text to declarations: tokens, preprocessing, the vendor dialect and parsing."""
