# The staff's own words for the tools. "toolcrib tune" adds what it learns from cases.
version: 3
synonyms:
  refund: [reimburse, money back]
tools:
  mail/send_email:
    examples:
      - let the customer know
