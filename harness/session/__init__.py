"""A cluster outside pytest: the options that describe it, starting it, and holding it open."""
