"""What runs every night."""

from billing.reminders import Reminders


def run(mail, invoices, today):
    Reminders(mail).chase(invoices, today)
