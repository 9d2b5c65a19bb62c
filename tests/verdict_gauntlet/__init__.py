"""Seeded random curves, whose derived verdicts are compared with limits that were found without consist's theory."""
