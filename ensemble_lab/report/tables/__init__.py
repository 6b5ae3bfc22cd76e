"""Tables: their content and layout, and each format that they are written in."""
