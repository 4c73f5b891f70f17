"""HTTP: sessions, the guard against private addresses, and bounded downloads."""
