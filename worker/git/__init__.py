"""Git: mirrors, the objects in them, and leased pushes."""
