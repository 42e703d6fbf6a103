"""What `facelearn doctor` measures: each device on a built-in picture and film."""
