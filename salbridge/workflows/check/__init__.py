"""`salbridge check`: what is wrong with a simulator's stream."""
