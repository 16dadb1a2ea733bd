"""What lasts: conversations, uploaded files, and the memory that the model gets."""
