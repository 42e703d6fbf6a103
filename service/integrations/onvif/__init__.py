"""Asks one camera or recorder over ONVIF for the addresses of its streams."""
