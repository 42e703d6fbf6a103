"""Alerts for people: a sentence and a picture, sent through Apprise to a phone, a chat or a mailbox."""
