"""What `llm-math` computes with."""
