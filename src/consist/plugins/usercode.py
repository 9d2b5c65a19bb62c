"""Former names, until their last users have moved."""

from consist.plugins.fingerprints import fingerprint as fingerprint
from consist.plugins.generators import seeded_globals as seeded_globals
