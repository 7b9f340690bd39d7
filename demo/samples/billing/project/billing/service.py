from datetime import timedelta

from billing.invoice import Invoice
from billing.mail import MailClient


class BillingService:
    def __init__(self, mail: MailClient):
        self.mail = mail
        self.invoices = []

    def issue(self, customer, cents, today):
        number = len(self.invoices) + 1
        invoice = Invoice(number, customer, cents, due=today + timedelta(days=30))
        self.invoices.append(invoice)
        self.mail.send(customer, f"Invoice {number}", f"Please pay {invoice.amount}.")
        return invoice
