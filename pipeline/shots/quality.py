"""What a front end's quality, from 0 to 1, means to the rest of the pipeline."""

USABLE = 0.2
"""The quality below which a face is refused at enrollment, and is no evidence in a visit."""
GOOD = 0.4
"""The quality from which a face that matches nobody is probably a stranger, and not just a poor view."""
