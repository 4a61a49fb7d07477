"""Writing changes into a team's own files, so that a diff shows the changes alone."""
