"""What the shop calls at the end of an order."""

from billing.service import BillingService


def billing_service(mail):
    return BillingService(mail)
