"""WoE, IV and ranking statistics computed from counts, and the tables that present them."""
