"""A leaderboard as text: for a terminal, a paper, a spreadsheet or a program."""
