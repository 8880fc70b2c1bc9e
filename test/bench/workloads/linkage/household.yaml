household: [last, street, postcode, phone]
