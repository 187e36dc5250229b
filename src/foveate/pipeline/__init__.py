"""read, analyse, render, write: the one path that the command and the library both take."""
