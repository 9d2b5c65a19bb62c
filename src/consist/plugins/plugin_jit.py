"""A former name, until its last user has moved."""

from consist.plugins.numba_cache import ignore_disk_cache as ignore_disk_cache
