"""What the tools that take a day or a period compute with."""
