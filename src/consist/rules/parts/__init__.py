"""The parts that all families of rules are built from. Start with `learner`."""
