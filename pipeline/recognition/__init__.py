"""The rules for names: who gets one, which strangers are one person, and what may be learned unasked."""
