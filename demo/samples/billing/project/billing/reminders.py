from billing.mail import MailClient


class Reminders:
    def __init__(self, mail: MailClient):
        self.mail = mail

    def chase(self, invoices, today):
        for invoice in invoices:
            if invoice.due < today and not invoice.paid:
                subject = f"Invoice {invoice.number} is overdue"
                self.mail.send(invoice.customer, subject, f"Please pay {invoice.amount}.")
