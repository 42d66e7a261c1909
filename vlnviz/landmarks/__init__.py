"""Sub-instructions: their scores, and splitting and verifying them."""
