"""Says in our own words why a receiver could not be reached.

A library's words may quote the address, which is a secret.
"""

import smtplib
import socket
import ssl

WORDS: dict[type[BaseException], str] = {
    TimeoutError: "It did not answer in time.",
    socket.gaierror: "It could not be reached: its host name is not known.",
    ConnectionRefusedError: "It could not be reached: nothing listens at its host and port.",
    ssl.SSLCertVerificationError: "It could not be reached: its certificate is not trusted.",
    ssl.SSLError: "It could not be reached over TLS. If it has none, take the s off the end of its scheme.",
    smtplib.SMTPAuthenticationError: "The mail server refused the login.",
    smtplib.SMTPRecipientsRefused: "The mail server refused the recipient.",
    smtplib.SMTPNotSupportedError: "The mail server does not offer the TLS or the login that the address asks for.",
}


def in_words(error: BaseException) -> str:
    """Explains an error by the first of its causes that is known."""
    cause: BaseException | None = error
    while cause is not None:
        if words := next((words for kind, words in WORDS.items() if isinstance(cause, kind)), None):
            return words
        if isinstance(cause, smtplib.SMTPResponseException):
            return f"The mail server answered {cause.smtp_code}."
        cause = cause.__cause__ or cause.__context__
    return f"It could not be reached: {type(error).__name__}."
