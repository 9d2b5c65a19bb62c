"""The parts that rules are made of. Each answers one question."""
