"""The slow, cached part of the lab: a Debian root file system and the Debian packages that nodes install."""
