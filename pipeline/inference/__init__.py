"""What running a network takes: its file, a runtime with a device, and a way to share it between threads."""
