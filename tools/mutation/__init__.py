"""Changes the library mechanically, in copies, and sees which checks notice."""
