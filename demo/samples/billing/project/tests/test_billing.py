import unittest
from datetime import date

from billing import nightly, shop
from billing.invoice import Invoice
from billing.mail import MailClient

CUSTOMER = "customer@example.com"


class BillingTest(unittest.TestCase):
    def setUp(self):
        self.mail = MailClient()

    def subjects(self):
        return [message["Subject"] for message in self.mail.outbox]

    def test_an_invoice_is_due_in_thirty_days(self):
        invoice = shop.billing_service(self.mail).issue(CUSTOMER, 4200, date(2030, 1, 1))
        self.assertEqual(invoice.due, date(2030, 1, 31))

    def test_the_customer_hears_of_a_new_invoice(self):
        shop.billing_service(self.mail).issue(CUSTOMER, 4200, date(2030, 1, 1))
        self.assertEqual(self.subjects(), ["Invoice 1"])

    def test_only_unpaid_overdue_invoices_are_chased(self):
        invoices = [
            Invoice(1, CUSTOMER, 4200, due=date(2030, 1, 31)),
            Invoice(2, CUSTOMER, 4200, due=date(2030, 1, 31), paid=True),
            Invoice(3, CUSTOMER, 4200, due=date(2030, 3, 31)),
        ]
        nightly.run(self.mail, invoices, date(2030, 2, 15))
        self.assertEqual(self.subjects(), ["Invoice 1 is overdue"])
