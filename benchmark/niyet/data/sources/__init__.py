"""Where a dataset's files are: a card, a folder, a download or the Hugging Face Hub."""
