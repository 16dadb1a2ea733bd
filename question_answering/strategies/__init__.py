"""The ways to research a question, and the parts they share."""
