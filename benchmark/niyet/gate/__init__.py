"""The release gate: scores a saved model on labelled rows, and checks it against an older one."""
