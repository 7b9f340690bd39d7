from email.message import EmailMessage


class MailClient:
    """Puts mail in an outbox, from which the mail server takes it."""

    def __init__(self):
        self.outbox = []

    def send(self, to, subject, text):
        message = EmailMessage()
        message["To"], message["Subject"] = to, subject
        message.set_content(text)
        self.outbox.append(message)
